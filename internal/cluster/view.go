package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// view is who owns what, as this node last heard. It may be out of date: the owner's commit is what counts.
type view struct {
	roster  store.Roster
	self    store.NodeID
	members []*member
	local   *member
	owners  [protocol.Shards]*member
	since   time.Time
	changed chan struct{} // closed when there is a newer view
}

// member is a node that requests can be passed to.
type member struct {
	id      store.NodeID
	peer    *peer // nil for this node
	backlog *backlog
	owns    int // shards
}

// alone reports whether this node is all there is.
func (v *view) alone() bool {
	return len(v.members) == 1 && v.local != nil && v.local.owns == protocol.Shards
}

// publish replaces the view if the roster differs from it, or if forced. The caller holds the turn.
func (n *Node) publish(roster store.Roster, force bool) {
	old := n.view.Load()
	sameNode := func(a, b store.Node) bool { return a.ID == b.ID && a.Leaving == b.Leaving }
	if !force && old.roster.Owners == roster.Owners && slices.EqualFunc(old.roster.Nodes, roster.Nodes, sameNode) {
		return
	}
	v := &view{roster: roster, self: n.self, since: time.Now(), changed: make(chan struct{})}
	for _, node := range roster.Nodes {
		m := &member{id: node.ID}
		if known := old.member(node.ID); node.ID == n.self {
			m.backlog, v.local = n.backlog, m
		} else if known != nil {
			m.peer, m.backlog = known.peer, known.backlog
		} else {
			m.backlog = newBacklog()
			m.peer = n.connect(node, m.backlog)
		}
		for shard, owner := range roster.Owners {
			if owner == node.ID {
				v.owners[shard] = m
				m.owns++
			}
		}
		v.members = append(v.members, m)
	}
	n.view.Store(v)
	close(old.changed)
	for topic := range n.backlog.announcement().Topics { // what was announced before this node knew it to be its own to deal
		n.heed(topic)
	}
	for _, m := range old.members {
		if m.peer != nil && v.member(m.id) == nil {
			m.peer.close()
		}
	}
}

func (v *view) member(id store.NodeID) *member {
	for _, m := range v.members {
		if m.id == id {
			return m
		}
	}
	return nil
}

// errUnsent is a call that surely did not reach its node.
var errUnsent = protocol.Errorf(protocol.Unavailable, "the node that has this run can't be reached; another takes over within seconds")

// changedNothing reports whether a call failed in a way that makes it safe to send elsewhere.
func changedNothing(err error) bool {
	return errors.Is(err, engine.ErrNotOwner) || errors.Is(err, errUnsent)
}

// persist repeats an attempt on each new view while mayRepeat says so, for as long as a failover takes.
func (n *Node) persist(ctx context.Context, mayRepeat func(error) bool, attempt func(*view) error) error {
	var giveUp time.Time
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, heartbeat) {
		v := n.view.Load()
		err := attempt(v)
		if err == nil || !mayRepeat(err) || n.noWait.Load() {
			return err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(patience)
		} else if time.Now().After(giveUp) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-v.changed:
		case <-time.After(pause):
		}
	}
}

func unavailable(err error) bool { return errors.Is(err, protocol.Unavailable) }
