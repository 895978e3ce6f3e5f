package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/pause"
)

// The node that owns a limited queue's record deals its permits. Whenever a node announces a change, it asks all for
// their demand and hands out what is free. It keeps no count of its own, so there is nothing to lose with it.

const (
	betweenDeals = time.Millisecond
	dealAgain    = 100 * time.Millisecond // after a node did not answer, or shards were moving
)

// Grant answers a demand.
type Grant struct {
	Queue   string
	Round   uint64
	Permits int
}

var (
	demand = method[string, engine.Demand]{"Demand", func(ctx context.Context, e *engine.Engine, queue string) (engine.Demand, error) {
		return engine.Ask(ctx, e, engine.DemandCall(queue))
	}}
	grant = method[Grant, bool]{"Grant", func(ctx context.Context, e *engine.Engine, g Grant) (bool, error) {
		return engine.Ask(ctx, e, engine.GrantCall(g.Queue, g.Round, g.Permits))
	}}
)

func (m peerMethods) Demand(queue string, reply *Reply[engine.Demand]) error {
	return demand.serve(m, queue, reply)
}

func (m peerMethods) Grant(g Grant, reply *Reply[bool]) error { return grant.serve(m, g, reply) }

// dealers has a goroutine for each limited queue that this node has had to deal for.
type dealers struct {
	ctx     context.Context
	lock    sync.Mutex
	signals map[string]chan struct{}
}

// heed starts a deal if the topic asks for one, and it is this node's to make.
func (n *Node) heed(topic string) {
	queue, asks := engine.PermitsFor(topic)
	if !asks || !n.view.Load().deals(queue) {
		return
	}
	d := &n.dealers
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.signals[queue] == nil {
		d.signals[queue] = make(chan struct{}, 1)
		go n.keepDealing(d.ctx, queue, d.signals[queue])
	}
	raise(d.signals[queue])
}

func (v *view) deals(queue string) bool {
	return v.local != nil && v.owners[engine.QueueShard(queue)] == v.local
}

func (n *Node) keepDealing(ctx context.Context, queue string, signal <-chan struct{}) {
	var arbiter engine.Arbiter
	for again := (<-chan time.Time)(nil); pause.For(ctx, betweenDeals); {
		select {
		case <-ctx.Done():
			return
		case <-signal:
		case <-again:
		}
		again = nil
		if at := n.deal(ctx, queue, &arbiter); !at.IsZero() {
			again = time.After(time.Until(at))
		}
	}
}

// deal returns when to deal again unasked, if at all.
func (n *Node) deal(ctx context.Context, queue string, arbiter *engine.Arbiter) time.Time {
	v := n.view.Load()
	if !v.deals(queue) {
		return time.Time{}
	}
	owners := slices.DeleteFunc(slices.Clone(v.members), func(m *member) bool { return m.owns == 0 || m == v.local })
	demands, err := demand.askAll(ctx, n, owners, queue)
	own, ownErr := demand.ask(ctx, n, v.local, queue)
	owners, demands = append(owners, v.local), append(demands, own)
	if err != nil || ownErr != nil || !engine.Consistent(queue, demands) || n.view.Load() != v {
		return time.Now().Add(dealAgain)
	}
	permits, again := arbiter.Deal(time.Now(), demands)
	for i, m := range owners {
		if permits[i] == 0 {
			continue
		}
		if taken, _ := grant.ask(ctx, n, m, Grant{queue, demands[i].Round, permits[i]}); !taken {
			again = time.Now().Add(dealAgain)
		}
	}
	return again
}
