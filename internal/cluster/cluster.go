// Package cluster makes the nodes on one shared store into one service. It keeps this node's lease and its share of
// the shards, and passes each request to the node that owns what it is about. The store is the only source of
// agreement: what nodes tell each other directly only makes things quicker.
package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

const (
	nodeLease = 5 * time.Second
	heartbeat = 500 * time.Millisecond
	// patience is how long a request waits for its shard to have an owner that answers. It covers a failover.
	patience = nodeLease + 3*time.Second
)

// Config says how the other nodes reach this one.
type Config struct {
	Listen  string // by default a free port at the address from which this machine reaches the database
	Address string // that the others dial; by default Listen
	Engine  engine.Config
}

// Node is one member of a cluster. Reads come from the store, and so are the same on every node.
type Node struct {
	*engine.Reader
	store   store.Shared
	engine  *engine.Engine
	log     *slog.Logger
	tls     *tls.Config
	address string
	server  *peerServer

	view     atomic.Pointer[view]
	backlog  *backlog // of this node's engine
	waiters  waiters
	requests requests
	dealers  dealers
	noWait   atomic.Bool

	membership
	reach
	stop    context.CancelFunc
	running sync.WaitGroup
}

var _ protocol.Service = (*Node)(nil)

// Open starts an engine and joins the cluster with it. It doesn't wait for other nodes to give up shards.
func Open(ctx context.Context, st store.Shared, config Config) (*Node, error) {
	n := &Node{store: st, log: cmp.Or(config.Engine.Log, slog.New(slog.DiscardHandler)), backlog: newBacklog()}
	n.noteCall()
	n.poked = make(chan struct{}, 1)
	n.view.Store(&view{changed: make(chan struct{})})
	secret, err := st.Secret(ctx)
	if err != nil {
		return nil, err
	}
	if n.tls, err = sharedIdentity(secret); err != nil {
		return nil, err
	}
	listener, err := n.listen(ctx, config)
	if err != nil {
		return nil, err
	}
	config.Engine.Shards, config.Engine.OnBacklog = &store.Shards{}, n.announce
	if n.engine, err = engine.Open(ctx, st, config.Engine); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	n.Reader, n.requests.memory = n.engine.Reader, n.engine.Lease()
	var lasting context.Context
	lasting, n.stop = context.WithCancel(context.WithoutCancel(ctx))
	n.dealers.ctx, n.dealers.signals = lasting, map[string]chan struct{}{}
	n.server = servePeers(n, listener)
	if err := n.keepPlace(ctx); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	n.running.Go(func() { n.keepBeating(lasting) })
	return n, nil
}

func (n *Node) listen(ctx context.Context, config Config) (net.Listener, error) {
	local, err := n.store.LocalAddr(ctx)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", cmp.Or(config.Listen, net.JoinHostPort(local.String(), "0")))
	if err != nil {
		return nil, fmt.Errorf("listening for the other nodes: %w", err)
	}
	bound := *listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = local.AsSlice()
	}
	n.address = cmp.Or(config.Address, bound.String())
	if _, _, err := net.SplitHostPort(n.address); err != nil {
		return nil, errors.Join(fmt.Errorf("the address for other nodes must be HOST:PORT: %w", err), listener.Close())
	}
	return listener, nil
}

// Ready returns why this node can't serve, or nil. It can while it has no shards of its own.
func (n *Node) Ready(ctx context.Context) error {
	if !n.hasLease() {
		return protocol.Errorf(protocol.Unavailable, "this node can't renew its lease in the database")
	}
	if n.isCutOff() {
		return protocol.Errorf(protocol.Unavailable, "this node and the others can't reach each other")
	}
	return n.engine.Ready(ctx)
}

// EndWaits answers all calls that wait, and lets none wait from now on.
func (n *Node) EndWaits() {
	n.noWait.Store(true)
	n.engine.EndWaits()
	n.turn.Lock()
	defer n.turn.Unlock()
	n.publish(n.view.Load().roster, true)
}

// Close leaves the cluster. The caller closes the store afterwards.
func (n *Node) Close() error {
	n.EndWaits()
	n.stop()
	n.running.Wait()
	n.turn.Lock()
	n.leaving = true
	err := n.keepingLease(context.Background(), n.engine.Close)
	n.turn.Unlock()
	if n.self != 0 {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if err := n.store.Leave(ctx, n.self); err != nil {
			n.log.Warn("this node could not sign off; its shards move when its lease expires", "error", err)
		}
		n.pokePeers()
	}
	n.server.close()
	n.turn.Lock()
	defer n.turn.Unlock()
	n.publish(store.Roster{}, true)
	return err
}
