package engine

import (
	"container/list"
	"slices"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/minheap"
	"github.com/segno-flow/segno/internal/store"
)

// queue is the head of a queue, and the workers that wait at it. A ticket whose task has left the queue stays in
// the head until a claim finds it out.
type queue struct {
	name string
	head minheap.Heap[store.Place]
	// While spilled, the store has tickets after bound that the head lacks.
	spilled bool
	bound   store.Place
	beyond  []store.Place // tickets of this step that come after bound, and so are not yet in the store either

	polls      list.List // of *WorkCall, the longest waiting first
	touched    bool
	backlogged bool // as last announced, with this rank
	rank       int32
}

func (q *queue) mayHaveWork() bool { return len(q.head) > 0 || q.spilled }

func (q *queue) add(place store.Place) {
	if q.spilled && q.bound.Before(place) {
		q.beyond = append(q.beyond, place)
	} else {
		q.head.Push(place)
	}
}

// touch returns a queue, which is made if need be, and has it looked at before the step ends.
func (c *Core) touch(name string) *queue {
	q := c.queues[name]
	if q == nil {
		q = &queue{name: name}
		c.queues[name] = q
	}
	if !q.touched {
		q.touched = true
		c.touched = append(c.touched, q)
	}
	return q
}

func ticketOf(run *liveRun, effect machine.Effect) store.Ticket {
	place := store.Place{Rank: -run.Priority, Due: int64(effect.Due), Run: run.ID, Node: int32(effect.Node)}
	return store.Ticket{Queue: run.Queue(effect.Node), Place: place}
}

func (c *Core) enqueue(ticket store.Ticket) {
	c.countTicket(ticket, +1)
	c.meter(ticket.Queue, 1, 0)
	c.touch(ticket.Queue).add(ticket.Place)
	c.stir(ticket.Queue)
}

func (c *Core) dequeue(ticket store.Ticket) {
	c.countTicket(ticket, -1)
	c.stir(ticket.Queue)
}

// countTicket notes a change for the store. A ticket that is claimed in the step that made it is never written.
func (c *Core) countTicket(ticket store.Ticket, change int) {
	if _, opposite := c.tickets[ticket]; opposite {
		delete(c.tickets, ticket)
	} else {
		c.tickets[ticket] = change
	}
}

// hasWork reports whether the head has a ticket, after reading more from the store if it has none.
func (c *Core) hasWork(q *queue) bool {
	if len(q.head) > 0 || !q.spilled {
		return len(q.head) > 0
	}
	places, err := c.store.Tickets(c.ctx, c.shards, q.name, q.bound, c.config.PageSize)
	if !c.check(err) {
		return false
	}
	q.head = places // sorted, and so a heap
	if q.spilled = len(places) == c.config.PageSize; q.spilled {
		q.bound = places[len(places)-1]
	}
	beyond := q.beyond
	q.beyond = nil
	for _, place := range beyond {
		q.add(place)
	}
	return len(q.head) > 0
}

// offers reports whether a queue has a ticket that may be claimed now.
func (c *Core) offers(q *queue) bool { return c.gates[q.name].admits() && c.hasWork(q) }

// next returns the place of a queue's most urgent ticket among those of other queues, or no later one.
func (c *Core) next(q *queue) store.Place {
	if len(q.head) == 0 {
		return c.gates[q.name].rank(q.bound)
	}
	return c.gates[q.name].rank(q.head[0])
}

// tidyQueues cuts long heads and drops idle queues, once the store has all their tickets.
func (c *Core) tidyQueues() {
	for _, q := range c.touched {
		q.touched, q.beyond = false, nil
		if len(q.head) > 2*c.config.PageSize {
			slices.SortFunc(q.head, store.Place.Compare)
			q.head = slices.Clone(q.head[:c.config.PageSize])
			q.spilled, q.bound = true, q.head[len(q.head)-1]
		}
		c.reportBacklog(q, q.mayHaveWork() && c.gates[q.name].admits())
		if !q.mayHaveWork() && q.polls.Len() == 0 {
			delete(c.queues, q.name)
		}
	}
	c.touched = emptied(c.touched)
}

func (c *Core) reportBacklog(q *queue, waiting bool) {
	rank := c.next(q).Rank
	if q.backlogged != waiting || waiting && q.rank != rank {
		c.announce(q.name, rank, waiting)
	}
	q.backlogged, q.rank = waiting, rank
}
