package engine

import (
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

const (
	maxAnswer  = 16 << 20 // bytes of input, past which a work call claims no more
	runsAtOnce = 256      // that are loaded for the tickets at the head of a queue
)

// dispatch hands out tasks, so that the commit that opens a task also claims it. Calls that brought results come
// first: their workers have just freed the room, and the answer has to be sent in any case.
func (c *Core) dispatch() {
	for _, withResults := range [...]bool{true, false} {
		for _, w := range c.polls {
			if len(w.results) > 0 == withResults && c.err == nil {
				c.serve(w)
			}
		}
	}
	c.polls = emptied(c.polls)
	for i := 0; i < len(c.touched); i++ {
		for q := c.touched[i]; q.polls.Len() > 0 && c.err == nil && c.offers(q); {
			w := q.polls.Front().Value.(*WorkCall)
			if c.claim(w); len(w.tasks) > 0 {
				c.unpark(w)
			}
		}
	}
}

func (c *Core) serve(w *WorkCall) {
	c.notePresence(w)
	c.endTwins(w)
	if c.isDraining(w.worker) {
		w.drain, w.max, w.waits = true, 0, false
	}
	if !c.repeat(w) {
		c.claim(w)
	}
	c.tellLosses(w)
	if w.waits && len(w.tasks)+len(w.stale)+len(w.lost) == 0 {
		c.park(w)
	} else {
		c.answer(w)
	}
}

// repeat gives a call the claims of an earlier one with the same request id, if it holds any.
func (c *Core) repeat(w *WorkCall) bool {
	held := c.leases.ofRequest(w.request)
	ids := make([]protocol.RunID, len(held))
	for i, a := range held {
		ids[i] = a.run
	}
	c.load(ids)
	for _, a := range held {
		if run, err := c.run(a.run); err == nil && c.leases.renew(a, w.worker, c.leaseEnd()) {
			c.begin(run, w.worker)
			w.add(run, a)
			c.end(run)
		}
	}
	return len(w.tasks) > 0
}

func (w *WorkCall) add(run *liveRun, a attempt) {
	node := a.nodeIn(run)
	task := run.Assignment(node)
	w.core.traceClaim(&task, run.Run, node)
	w.tasks, w.attempts = append(w.tasks, task), append(w.attempts, a)
	w.bytes += len(task.Input) + len(task.Previous)
}

// claim takes the most urgent tickets of a call's queues, so that none of them starves.
func (c *Core) claim(w *WorkCall) {
	var queues []*queue
	tickets := 0
	for _, name := range w.queues {
		if q := c.queues[name]; w.max > 0 && q != nil && c.offers(q) {
			queues, tickets = append(queues, c.touch(name)), tickets+len(q.head)
		}
	}
	w.tasks, w.attempts = slices.Grow(w.tasks, min(tickets, w.max)), slices.Grow(w.attempts, min(tickets, w.max))
	for len(w.tasks) < w.max && w.bytes < maxAnswer && c.err == nil {
		var first *queue
		for _, q := range queues {
			if c.offers(q) && (first == nil || c.next(q).Before(c.next(first))) {
				first = q
			}
		}
		if first == nil || c.next(first).Rank > w.worstRank {
			return
		}
		c.claimHead(w, first)
	}
}

func (c *Core) claimHead(w *WorkCall, q *queue) {
	if c.lacks(q.head[0].Run) {
		ids := make([]protocol.RunID, min(len(q.head), runsAtOnce))
		for i := range ids {
			ids[i] = q.head[i].Run
		}
		c.load(ids)
	}
	place := q.head.Pop()
	run, err := c.run(place.Run)
	if err != nil {
		return
	}
	if run.HasMoved(flow.NodeID(place.Node), q.name) {
		return
	}
	claimed, ok := c.begin(run, w.worker).Claim(flow.NodeID(place.Node), machine.Time(place.Due), w.request)
	if ok {
		a := attempt{slot{run.ID, claimed.Node}, claimed.Claim}
		c.meter(q.name, 0, 0)
		c.leases.add(&lease{attempt: a, queue: q.name, worker: w.worker, request: w.request, until: c.leaseEnd()})
		w.add(run, a)
		if g := c.gates[q.name]; g != nil && g.limited() {
			g.permits--
		}
	}
	c.stir(q.name)
	c.end(run)
}
