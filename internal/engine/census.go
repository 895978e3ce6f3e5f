package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// presence is what a worker has lately told this node.
type presence struct {
	seen     machine.Time
	asked    machine.Time            // for tasks
	queues   map[string]machine.Time // when it last named each
	capacity int
}

// attendance is how long a silent worker still counts. It is longer than a call may wait.
func (c *Core) attendance() machine.Time { return machine.Time(0).Add(c.config.Lease / 2) }

func (c *Core) notePresence(w *WorkCall) {
	p := c.present[w.worker]
	if p == nil {
		if len(w.queues) == 0 {
			return
		}
		p = &presence{queues: map[string]machine.Time{}}
		c.present[w.worker] = p
	}
	p.seen, p.capacity = c.now, cmp.Or(w.capacity, p.capacity)
	for _, queue := range w.queues {
		p.asked, p.queues[queue] = c.now, c.now
	}
}

func (c *Core) forgetAbsent() {
	maps.DeleteFunc(c.present, func(_ string, p *presence) bool {
		maps.DeleteFunc(p.queues, func(_ string, named machine.Time) bool { return p.asked-named > c.attendance() })
		return c.now-p.seen > c.attendance()
	})
}

// Census is the workers that one node knows, by name.
type Census map[string]*Attendee

// Attendee is one worker in a [Census].
type Attendee struct {
	Held     map[string]int // by queue, for each that it serves
	Asking   int
	Capacity int // 0 if it hasn't said
	Draining bool
}

func (c Census) attendee(name string) *Attendee {
	if c[name] == nil {
		c[name] = &Attendee{Held: map[string]int{}}
	}
	return c[name]
}

// Add merges another node's census.
func (c Census) Add(other Census) {
	for name, theirs := range other {
		ours := c.attendee(name)
		ours.Asking, ours.Capacity = ours.Asking+theirs.Asking, max(ours.Capacity, theirs.Capacity)
		ours.Draining = ours.Draining || theirs.Draining
		for queue, held := range theirs.Held {
			ours.Held[queue] += held
		}
	}
}

// CensusCall asks for the workers of a core.
func CensusCall() *Query[Census] {
	return query(func(c *Core) (Census, error) { return c.census(), nil })
}

func (c *Core) census() Census {
	census := Census{}
	c.forgetAbsent()
	for name, p := range c.present {
		a := census.attendee(name)
		a.Capacity = p.capacity
		for queue := range p.queues {
			a.Held[queue] = 0
		}
	}
	for name, state := range c.workers {
		for _, poll := range state.parked {
			census.attendee(name).Asking += poll.max
		}
	}
	for l := c.leases.first(); l != nil; l = l.after {
		census.attendee(l.worker).Held[l.queue]++
	}
	for name, a := range census {
		a.Draining = c.isDraining(name)
	}
	return census
}

// DescribeQueues lists, by name, the queues that have work, workers or settings, or else those that are named.
func (r *Reader) DescribeQueues(ctx context.Context, now time.Time, census Census, names []string) ([]protocol.Queue, error) {
	if err := CheckWork(&protocol.WorkRequest{Queues: names}); err != nil {
		return nil, err
	}
	backlogs, err := r.backlogs(ctx, names)
	if err != nil {
		return nil, refusal(err)
	}
	allSettings, err := r.QueueSettings(ctx)
	if err != nil {
		return nil, err
	}
	queues := queueTable{}
	for _, b := range backlogs {
		q := queues.get(b.Queue)
		q.Backlog, q.OldestWait = b.Tickets, protocol.Duration(max(now.UnixMilli()-b.Oldest, 0))*protocol.Duration(time.Millisecond)
	}
	for name, settings := range allSettings {
		queues.get(name).QueueSettings = settings
	}
	for _, worker := range census {
		queues.count(worker)
	}
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(queues))
	}
	list := []protocol.Queue{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		q := queues.get(name)
		q.NoWorker = q.Backlog > 0 && q.Workers == 0
		list = append(list, *q)
	}
	return list, nil
}

type queueTable map[string]*protocol.Queue

func (t queueTable) get(name string) *protocol.Queue {
	if t[name] == nil {
		t[name] = &protocol.Queue{Name: name}
	}
	return t[name]
}

// Slots returns how many tasks a worker holds, and how many it can.
func (a *Attendee) Slots() (busy, slots int) {
	for _, held := range a.Held {
		busy += held
	}
	return busy, max(cmp.Or(a.Capacity, busy+a.Asking), busy, 1)
}

func (t queueTable) count(worker *Attendee) {
	busy, slots := worker.Slots()
	for name, held := range worker.Held {
		q := t.get(name)
		q.Running, q.Workers, q.Slots, q.BusySlots = q.Running+held, q.Workers+1, q.Slots+slots, q.BusySlots+busy
	}
}
