package engine

import (
	"cmp"
	"math"
	"time"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/minheap"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// wakes is the near timers: for each run the next, if it is no later than horizon. It has those of runs with
// claims whenever they are, because the store's index has such runs under [store.Claimed].
type wakes struct {
	at      map[protocol.RunID]int64
	order   minheap.Heap[store.Wake] // also has some that at has dropped
	horizon store.Wake
}

func (w *wakes) set(run protocol.RunID, at int64, claimed bool) {
	wake := store.Wake{At: at, Run: run}
	switch {
	case at == 0 || !claimed && w.horizon.Before(wake):
		delete(w.at, run)
	case w.at[run] != at:
		w.at[run] = at
		w.order.Push(wake)
	}
	if len(w.order) > 2*len(w.at)+1024 {
		w.order = nil
		for run, at := range w.at {
			w.order.Push(store.Wake{At: at, Run: run})
		}
	}
}

// next returns when a timer is due, or more must be read.
func (w *wakes) next() machine.Time {
	for len(w.order) > 0 && w.at[w.order[0].Run] != w.order[0].At {
		w.order.Pop()
	}
	if len(w.order) > 0 {
		return machine.Time(min(w.order[0].At, w.horizon.At))
	}
	return machine.Time(w.horizon.At)
}

// takeDue removes and returns up to limit wake-ups that are due.
func (w *wakes) takeDue(now machine.Time, limit int) []store.Wake {
	var due []store.Wake
	for len(due) < limit && w.next() <= now && len(w.order) > 0 && w.order[0].At <= int64(now) {
		wake := w.order.Pop()
		delete(w.at, wake.Run)
		due = append(due, wake)
	}
	return due
}

func (c *Core) fireWakes() {
	due := c.wakes.takeDue(c.now, c.config.PageSize)
	if len(due) == 0 && c.wakes.horizon.At <= int64(c.now) && c.err == nil {
		c.readWakes()
		due = c.wakes.takeDue(c.now, c.config.PageSize)
	}
	c.load(runsOf(due))
	for _, wake := range due {
		if run, err := c.run(wake.Run); err == nil {
			c.markDirty(run)
			c.begin(run, "").Tick()
			c.end(run)
		}
	}
}

func (c *Core) readWakes() {
	until := int64(c.now.Add(cmp.Or(c.config.LookAhead, time.Minute)))
	after := c.wakes.horizon
	if after.At <= store.Claimed {
		after = store.Wake{At: store.Claimed, Run: math.MaxInt64}
	}
	var page []store.Wake
	if len(c.owned) > 0 {
		var err error
		if page, err = c.store.Wakes(c.ctx, c.shards, after, until, c.config.PageSize); !c.check(err) {
			return
		}
	}
	c.wakes.horizon = store.Wake{At: until, Run: math.MaxInt64}
	if len(page) == c.config.PageSize {
		c.wakes.horizon = page[len(page)-1]
	}
	for _, wake := range page {
		c.wakes.set(wake.Run, wake.At, false)
	}
}

func runsOf(wakes []store.Wake) []protocol.RunID {
	ids := make([]protocol.RunID, len(wakes))
	for i, wake := range wakes {
		ids[i] = wake.Run
	}
	return ids
}
