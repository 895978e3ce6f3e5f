package engine

import (
	"slices"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// maxLosses bounds what is kept to tell one worker. It learns of the rest when it renews.
const maxLosses = 1024

// workerState is what the engine keeps for a worker's name.
type workerState struct {
	parked []*WorkCall
	losses []attempt // that it has not been told of
	until  machine.Time
}

func (c *Core) worker(name string) *workerState {
	state := c.workers[name]
	if state == nil {
		state = &workerState{}
		c.workers[name] = state
	}
	return state
}

func (c *Core) park(w *WorkCall) {
	if len(w.results) > 0 && w.worker != "" {
		// The worker's older poll asked for room that this one covers too. Several threads that only share a
		// name can't chase each other this way, since the poll that comes back has no results.
		c.endPolls(w.worker, func(older *WorkCall) bool { return slices.Equal(older.queues, w.queues) })
	}
	w.parked = true
	state := c.worker(w.worker)
	state.parked = append(state.parked, w)
	for _, name := range w.queues {
		w.places = append(w.places, c.touch(name).polls.PushBack(w))
	}
}

func (c *Core) unpark(w *WorkCall) {
	for i, name := range w.queues {
		c.touch(name).polls.Remove(w.places[i])
	}
	state := c.workers[w.worker]
	state.parked = slices.DeleteFunc(state.parked, func(other *WorkCall) bool { return other == w })
	c.tellLosses(w)
	c.answer(w)
}

// endTwins answers the parked call that a call repeats, which nobody is listening to any more.
func (c *Core) endTwins(w *WorkCall) {
	if w.request != 0 {
		c.endPolls(w.worker, func(older *WorkCall) bool { return older.request == w.request })
	}
}

func (c *Core) endPolls(worker string, ends func(*WorkCall) bool) {
	if state := c.workers[worker]; state != nil {
		for _, poll := range slices.Clone(state.parked) {
			if ends(poll) {
				c.unpark(poll)
			}
		}
	}
}

// noteLoss sees that a worker hears of a task that is no longer its own, without waiting for it to renew.
func (c *Core) noteLoss(l *lease) {
	if l.worker == "" {
		return
	}
	state := c.worker(l.worker)
	if len(state.losses) < maxLosses {
		c.setLosses(l.worker, state, append(state.losses, l.attempt))
		state.until = c.leaseEnd()
	}
	if len(state.parked) > 0 {
		c.unpark(state.parked[0])
	}
}

// NewsFor is the topic of the tasks that a worker has lost and not been told of.
func NewsFor(worker string) string { return protocol.ReservedPrefix + "news/" + worker }

func (c *Core) setLosses(worker string, state *workerState, losses []attempt) {
	if has := len(losses) > 0; has != (len(state.losses) > 0) {
		c.announce(NewsFor(worker), 0, has)
	}
	state.losses = losses
}

// forgetLoss is for a result that was taken after all, and so must not be called stale.
func (c *Core) forgetLoss(worker string, a attempt) {
	if state := c.workers[worker]; state != nil && len(state.losses) > 0 {
		c.setLosses(worker, state, slices.DeleteFunc(state.losses, func(lost attempt) bool { return lost == a }))
	}
}

func (c *Core) tellLosses(w *WorkCall) {
	state := c.workers[w.worker]
	if state == nil {
		return
	}
	w.lost = append(w.lost, state.losses...)
	c.setLosses(w.worker, state, nil)
	if len(state.parked) == 0 {
		delete(c.workers, w.worker)
	}
}

// tidyWorkers forgets, once a lease, the workers that never came back for their news.
func (c *Core) tidyWorkers() {
	if c.now < c.nextTidying {
		return
	}
	c.nextTidying = c.leaseEnd()
	c.forgetAbsent()
	c.tidySurveys()
	for name, state := range c.workers {
		if len(state.parked) == 0 && state.until < c.now {
			c.setLosses(name, state, nil)
			delete(c.workers, name)
		}
	}
}
