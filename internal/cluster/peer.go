package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/rpc"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

const (
	announceEvery = time.Second // at the least, which shows that a node is alive
	silence       = 3 * time.Second
)

// peer is the connection to another node. All calls share it, and it is cut when that node falls silent.
type peer struct {
	client atomic.Pointer[rpc.Client] // nil while there is no connection
	tried  chan struct{}              // closed after the first try to connect
	close  context.CancelFunc
}

// connect keeps a connection to a node, and a copy of its backlog, until the peer is closed.
func (n *Node) connect(to store.Node, backlog *backlog) *peer {
	ctx, cancel := context.WithCancel(context.Background())
	p := &peer{tried: make(chan struct{}), close: cancel}
	tried := sync.OnceFunc(func() { close(p.tried) })
	go func() {
		defer tried()
		for heardAt := time.Now(); ctx.Err() == nil; pause.For(ctx, heartbeat/2) {
			err := p.follow(ctx, n.tls, to, func(topics map[string]int32) {
				heardAt = time.Now()
				n.hear(backlog, topics)
				tried()
			})
			backlog.replace(nil)
			tried()
			// By now a dead node would have been evicted, unless the database is away.
			if time.Since(heardAt) > 2*nodeLease && ctx.Err() == nil && n.hasLease() {
				n.log.Error("another node has its lease, but can't be reached; see --peer-listen and --peer-address",
					"node", to.ID, "address", to.Address, "error", err)
				heardAt = time.Now()
			}
		}
	}()
	return p
}

// follow connects to a node, and hears its announcements until they stop. Calls go out only once it has said who it is.
func (p *peer) follow(ctx context.Context, config *tls.Config, to store.Node, hear func(topics map[string]int32)) error {
	conn, err := (&tls.Dialer{NetDialer: &net.Dialer{Timeout: silence}, Config: config}).DialContext(ctx, "tcp", to.Address)
	if err != nil {
		return err
	}
	cut := func() { _ = conn.(*tls.Conn).NetConn().Close() } // which fails the calls under way, also one stuck in writing
	defer cut()
	defer p.client.Store(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(heartbeat, cut) })() // a node that has left may still be answering
	watchdog := time.AfterFunc(silence, cut)
	defer watchdog.Stop()
	for client, version := rpc.NewClient(conn), uint64(0); ; watchdog.Reset(silence) {
		var heard Announcement
		if err := client.Call("Peer.Backlog", version, &heard); err != nil {
			return err
		}
		if heard.Node != to.ID {
			return fmt.Errorf("node %d answers at that address: each node needs one of its own", heard.Node)
		}
		version = heard.Version
		p.client.Store(client)
		hear(heard.Topics)
	}
}

func (p *peer) connected() bool { return p.client.Load() != nil }

// call must not have its reply read if it fails.
func (p *peer) call(ctx context.Context, method string, args, reply any) error {
	select {
	case <-p.tried:
	case <-ctx.Done():
		return ctx.Err()
	}
	client := p.client.Load()
	if client == nil {
		return errUnsent
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case done := <-client.Go(method, args, reply, make(chan *rpc.Call, 1)).Done:
		if done.Error != nil {
			return protocol.Errorf(protocol.Unavailable, "another node did not answer, so this may or may not have been done: %v", done.Error)
		}
		return nil
	}
}

// Reply is an answer or a refusal, on its way between nodes.
type Reply[T any] struct {
	Answer   T
	Refusal  *protocol.Error
	NotOwner bool
}

func ask[T any](ctx context.Context, p *peer, method string, args any) (*T, error) {
	var reply Reply[T]
	switch err := p.call(ctx, method, args, &reply); {
	case err != nil:
		return nil, err
	case reply.NotOwner:
		return nil, engine.ErrNotOwner
	case reply.Refusal != nil:
		return nil, reply.Refusal
	default:
		return &reply.Answer, nil
	}
}

func (p *peer) command(ctx context.Context, c Command) (*protocol.Run, error) {
	return ask[protocol.Run](ctx, p, "Peer.Command", &c)
}
