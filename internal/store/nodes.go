package store

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// Shared is a store that several nodes use at once. Each leases its shards from it.
type Shared interface {
	Store

	// LocalAddr returns the address from which this machine reaches the database.
	LocalAddr(ctx context.Context) (netip.Addr, error)
	// Join makes this a new node, with no shards. No commit for those of an earlier one may follow.
	Join(ctx context.Context, address string, lease time.Duration) (NodeID, error)
	// Beat renews a node's lease, and says who owns what.
	Beat(ctx context.Context, node NodeID, lease time.Duration, leaving bool) (*Roster, error)
	// Acquire takes up to count shards that have no owner. Like Release, it first waits for the commit under way.
	Acquire(ctx context.Context, count int) error
	// Release gives up shards. After an error it may still land, until Settle succeeds.
	Release(ctx context.Context, shards []uint8) error
	// Evict removes a node if its lease has expired. No commit of that node lands afterwards.
	Evict(ctx context.Context, node NodeID) error
	// Leave removes a node at once.
	Leave(ctx context.Context, node NodeID) error
}

// ErrFenced says that this node has been evicted, and must join again.
var ErrFenced = errors.New("this node's lease has expired, and its shards have gone to others")

// NodeID names one membership of one process. 0 is no node.
type NodeID int64

// Node is a member of a cluster.
type Node struct {
	ID      NodeID
	Address string // at which the other nodes reach it
	Leaving bool
	Expired bool
}

// Roster is the nodes, oldest first, and the owner of each shard, as of one moment.
type Roster struct {
	Nodes  []Node
	Owners [protocol.Shards]NodeID
}

// Has reports whether a node is a member.
func (r *Roster) Has(id NodeID) bool {
	return slices.ContainsFunc(r.Nodes, func(n Node) bool { return n.ID == id })
}

// ShardsOf returns the shards that a node owns.
func (r *Roster) ShardsOf(id NodeID) Shards {
	var shards Shards
	for shard, owner := range r.Owners {
		shards[shard] = owner == id
	}
	return shards
}
