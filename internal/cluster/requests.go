package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

// A repeated work call must get its claims again, whichever node it comes to and whichever nodes made them. To
// spare asking them all each time, one node, chosen by the worker's name, remembers which request ids it has used.

// requests remembers the hashes of request ids for at least a lease, after which their claims have lapsed.
type requests struct {
	memory time.Duration

	lock         sync.Mutex
	newer, older map[uint64]struct{}
	turned       time.Time
}

// note reports whether a request was noted before.
func (r *requests) note(request uint64) bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	if time.Since(r.turned) > r.memory {
		r.older, r.newer, r.turned = r.newer, map[uint64]struct{}{}, time.Now()
	}
	_, recent := r.newer[request]
	_, old := r.older[request]
	r.newer[request] = struct{}{}
	return recent || old
}

// Usage is a worker's use of a request id.
type Usage struct {
	Shard   uint8 // whose owner remembers it
	Request uint64
}

// isNew reports whether a request is surely no repeat. Soon after shards have moved, another node may have seen it.
func (n *Node) isNew(u Usage) bool {
	seen, v := n.requests.note(u.Request), n.view.Load()
	return !seen && v.local != nil && v.owners[u.Shard] == v.local && time.Since(v.since) > n.requests.memory
}

func (w *workCall) isNew(ctx context.Context) bool {
	usage := Usage{engine.KeyShard("", w.req.Worker), engine.RequestHash(&w.req)}
	switch keeper := w.node.view.Load().owners[usage.Shard]; {
	case keeper == nil:
		return false
	case keeper.peer == nil:
		return w.node.isNew(usage)
	default:
		var isNew bool
		return keeper.peer.call(ctx, "Peer.IsNew", usage, &isNew) == nil && isNew
	}
}

// recall collects the claims of an earlier call with the same request id, if there may have been one.
func (w *workCall) recall(ctx context.Context) error {
	if w.req.Request == "" || w.local && !w.node.requests.note(engine.RequestHash(&w.req)) || !w.local && w.isNew(ctx) {
		return nil
	}
	return w.node.persist(ctx, unavailable, func(v *view) error {
		parts, shards := w.partsFor(v), 0
		for i := range parts {
			if p := &parts[i]; p.owns > 0 && (!w.local || p.peer == nil) {
				p.req.Request = w.req.Request
			}
		}
		w.answer.Tasks = nil
		w.send(ctx, parts)
		for _, p := range parts {
			if p.err != nil {
				return p.err
			}
			shards += p.owns
		}
		if !w.local && (shards < protocol.Shards || w.node.view.Load() != v) {
			return engine.ErrNotOwner
		}
		return nil
	})
}
