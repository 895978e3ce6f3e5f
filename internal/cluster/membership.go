package cluster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// membership is this node's place in the cluster.
type membership struct {
	poked   chan struct{}             // asks for a heartbeat now
	renewed atomic.Pointer[time.Time] // when the lease last was

	turn    sync.Mutex // guards the rest
	self    store.NodeID
	roster  store.Roster // as last read
	owned   store.Shards // as the engine was last told
	leaving bool
	unsure  bool      // a release failed, and may yet land
	steady  time.Time // since when heartbeats have succeeded without a gap
}

func (n *Node) keepBeating(ctx context.Context) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-n.poked:
		}
		err := n.keepPlace(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			n.log.Error("this node can't keep its lease; it goes on trying", "error", err)
		} else if err == nil && failing {
			n.log.Info("this node has its lease again")
		}
		failing = err != nil
	}
}

// keepPlace renews the lease, joining first if need be, and moves towards an even spread of the shards.
func (n *Node) keepPlace(ctx context.Context) error {
	n.turn.Lock()
	defer n.turn.Unlock()
	err := n.beat(ctx)
	if errors.Is(err, store.ErrFenced) {
		n.log.Warn("this node's lease expired, so it has lost its shards; it joins again", "node", n.self)
		n.own(ctx, store.Shards{})
		n.self, n.roster = 0, store.Roster{}
		n.route(false)
		err = n.beat(ctx)
	}
	return err
}

func (n *Node) beat(ctx context.Context) error {
	acted := n.self == 0
	if n.self == 0 {
		if err := n.join(ctx); err != nil {
			return err
		}
	}
	const maxMoves = 4 // evict, acquire or release, and see the result
	for range maxMoves {
		if err := n.renew(ctx); err != nil {
			return err
		}
		moved, err := n.rebalance(ctx)
		if err != nil {
			return err
		}
		if !moved {
			break
		}
		acted = true
	}
	if acted {
		n.pokePeers()
	}
	return nil
}

func (n *Node) join(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	self, err := n.store.Join(ctx, n.address, nodeLease)
	if err != nil {
		return err
	}
	n.self, n.unsure = self, false
	n.log.Info("joined the cluster", "node", self, "address", n.address)
	return nil
}

// renew reads the roster, and makes the engine and the routes agree with it.
func (n *Node) renew(ctx context.Context) error {
	if n.unsure {
		if err := n.keepingLease(ctx, func() error { return n.store.Settle(ctx) }); err != nil {
			return err
		}
		n.unsure = false
	}
	if err := n.extendLease(ctx); err != nil {
		return err
	}
	n.own(ctx, n.roster.ShardsOf(n.self))
	return nil
}

func (n *Node) own(ctx context.Context, shards store.Shards) {
	if shards != n.owned {
		_ = n.keepingLease(ctx, func() error { n.engine.Own(shards); return nil })
		n.owned = shards
		n.route(false)
		n.log.Info("the shards have moved", "node", n.self, "owned", len(shards.List()))
	}
}

// route publishes the roster, in which a shard that this node holds but doesn't serve has no owner.
func (n *Node) route(force bool) {
	roster := n.roster
	for shard, owner := range roster.Owners {
		if owner == n.self && !n.owned[shard] {
			roster.Owners[shard] = 0
		}
	}
	n.publish(roster, force)
}

// rebalance makes one move, and reports whether there was one to make.
func (n *Node) rebalance(ctx context.Context) (bool, error) {
	roster := &n.roster
	// After an outage of the database every lease has expired, and the others should get the time to renew theirs.
	if expired := slices.IndexFunc(roster.Nodes, func(node store.Node) bool { return node.Expired }); expired >= 0 && time.Since(n.steady) >= 2*heartbeat {
		n.log.Warn("taking over from a node whose lease has expired", "node", roster.Nodes[expired].ID, "address", roster.Nodes[expired].Address)
		ctx, cancel := context.WithTimeout(ctx, callLimit)
		defer cancel()
		return true, n.store.Evict(ctx, roster.Nodes[expired].ID)
	}
	if n.judgeReach(roster) {
		return true, nil
	}
	mine, share := n.owned.List(), fairShare(roster, n.self)
	switch {
	case len(mine) > share:
		kept := n.owned
		for _, shard := range mine[share:] {
			kept[shard] = false
		}
		n.own(ctx, kept)
		err := n.keepingLease(ctx, func() error { return n.store.Release(ctx, mine[share:]) })
		n.unsure = err != nil
		return true, err
	case len(mine) < share && slices.Contains(roster.Owners[:], 0):
		return true, n.keepingLease(ctx, func() error { return n.store.Acquire(ctx, share-len(mine)) })
	default:
		return false, nil
	}
}

// fairShare spreads the shards over the nodes that stay. The oldest take the remainder.
func fairShare(roster *store.Roster, self store.NodeID) int {
	staying := slices.DeleteFunc(slices.Clone(roster.Nodes), func(node store.Node) bool { return node.Leaving })
	rank := slices.IndexFunc(staying, func(node store.Node) bool { return node.ID == self })
	if rank < 0 {
		return 0
	}
	return (protocol.Shards + len(staying) - 1 - rank) / len(staying)
}

// HandOver gives this node's shards to the others, if any stay. It goes on passing requests to them.
func (n *Node) HandOver(ctx context.Context) {
	current := n.view.Load()
	if !slices.ContainsFunc(current.roster.Nodes, func(node store.Node) bool { return node.ID != current.self && !node.Leaving }) {
		return
	}
	n.turn.Lock()
	n.leaving = true
	n.turn.Unlock()
	if err := n.keepPlace(ctx); err != nil {
		n.log.Warn("the hand-over failed; the shards move when this node has stopped", "error", err)
	}
}

// pokePeers tells the others to read the roster now, not at their next heartbeat.
func (n *Node) pokePeers() {
	ctx, cancel := context.WithTimeout(context.Background(), heartbeat/2)
	defer cancel()
	var pokes sync.WaitGroup
	for _, m := range n.view.Load().members {
		if m.peer != nil {
			pokes.Go(func() { _ = m.peer.call(ctx, "Peer.Poke", true, new(bool)) })
		}
	}
	pokes.Wait()
}

// ShardsOwned returns how many shards this node serves.
func (n *Node) ShardsOwned() int {
	if local := n.view.Load().local; local != nil {
		return local.owns
	}
	return 0
}
