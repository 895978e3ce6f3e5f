package cluster

import (
	"context"
	"crypto/tls"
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
		for failures := 0; ctx.Err() == nil; failures++ {
			dialing, cancel := context.WithTimeout(ctx, silence)
			conn, err := (&tls.Dialer{Config: n.tls}).DialContext(dialing, "tcp", to.Address)
			cancel()
			if err == nil {
				failures = 0
				p.client.Store(rpc.NewClient(conn))
				tried()
				p.follow(ctx, conn.(*tls.Conn), func(topics map[string]int32) { n.hear(backlog, topics) })
				backlog.replace(nil)
			} else if tried(); failures == int(2*nodeLease/(heartbeat/2)) { // by now a dead node would have been evicted
				n.log.Error("another node has its lease, but can't be reached; see --peer-listen and --peer-address",
					"node", to.ID, "address", to.Address, "error", err)
			}
			pause.For(ctx, heartbeat/2)
		}
	}()
	return p
}

// follow hears a node's announcements until they stop.
func (p *peer) follow(ctx context.Context, conn *tls.Conn, hear func(topics map[string]int32)) {
	cut := func() { _ = conn.NetConn().Close() } // which fails the calls under way, also one stuck in writing
	defer cut()
	defer p.client.Store(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(heartbeat, cut) })() // a node that has left may still be answering
	watchdog := time.AfterFunc(silence, cut)
	defer watchdog.Stop()
	for version := uint64(0); ; watchdog.Reset(silence) {
		var heard Announcement
		if p.client.Load().Call("Peer.Backlog", version, &heard) != nil {
			return
		}
		version = heard.Version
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
