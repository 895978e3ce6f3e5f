package simulator

import (
	"cmp"
	"slices"
	"time"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// A timer or a ticket that a node has lost comes back with its next crash, so that all runs end even so. These
// rules notice the loss in between.

const slack = 500 * time.Millisecond // for a node to catch up

// hasMinded reports whether nothing has kept a node from looking after a run since the given time.
func (n *node) hasMinded(r *record, since time.Time) bool {
	shard := r.id.Shard()
	return n.core != nil && n.link.shards[shard] && n.link.epochs[shard] == n.epochs[shard] &&
		n.upset.Before(since) && n.frozenUntil.Before(since) && r.hasRunSince(since)
}

func (r *record) checkDeadlines() {
	if !r.owners[r.id.Shard()].hasMinded(r, r.now.Add(-slack)) {
		return
	}
	for _, t := range r.ordered {
		if t.isOpen() && !t.isList() && (t.Timeout > 0 || t.Kind == flow.KindTimer) {
			overdue := r.now.Sub(t.due())
			if t.Timeout > 0 {
				overdue -= r.pausedSince(t.opened)
			}
			r.require(overdue < slack, "%s is open %v past its time", t.name, overdue)
		}
	}
}

// checkQueuesAreEmpty is for a call that asked for tasks and got none.
func (a *audit) checkQueuesAreEmpty(n *node, queues []string, sent time.Time) {
	for _, r := range a.runs {
		if !n.hasMinded(r, sent.Add(-slack)) {
			continue
		}
		check := func(t *task) {
			due := r.wasQueued(t, sent) && slices.Contains(queues, t.queue()) && a.wasFree(t.queue(), sent.Add(-slack))
			r.require(!due, "%s has no task for a worker, though %s is due", n.name, t.Name)
		}
		check(r.tasks[protocol.NoticeTask])
		for i := 0; i < len(r.ordered) && !r.view.Status.Ended(); i++ {
			check(r.ordered[i])
		}
	}
}

func (t *task) queue() string { return machine.QueueOf(t.Task) }

// wasQueued reports whether a task has surely been waiting for a worker since the given time.
func (r *record) wasQueued(t *task, since time.Time) bool {
	switch {
	case !t.isOpen() || !t.isQueued():
		return false
	case t.attempt == nil:
		return t.opened.Time.Before(since)
	case t.attempt.endedAt == 0:
		return false
	}
	backoff := cmp.Or(t.Backoff, flow.DefaultBackoff) << max(t.failures-1, 0)
	return r.events[t.attempt.endedAt-1].Time.Add(backoff + backoff/4 + slack).Before(since)
}
