package simulation

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/autoscale/policy"
)

// moment is seconds from the start of the trace.
type moment = float64

// pool is a queue, first in and first out, and workers with one slot each.
type pool struct {
	*Options
	Result
	taskTimes, bootTimes *rand.Rand

	waiting []moment // by their arrival
	freeAt  []moment // of each ready worker, in order
	booting []boot   // by their order
	running int
	ahead   float64 // the work that ready workers have begun and not yet done, in seconds
	seen    policy.Observation
}

type boot struct{ ordered, ready moment }

// advance runs the pool for one interval, and returns what a manager would have measured.
func (p *pool) advance(a *arrivals, until moment, interval time.Duration) *policy.Observation {
	o := &p.seen
	*o = policy.Observation{Span: interval, Slots: 1, Boots: o.Boots[:0]}
	p.WorkerHours += float64(len(p.freeAt)+len(p.booting)) * interval.Hours()
	p.booting = slices.DeleteFunc(p.booting, func(b boot) bool {
		if b.ready <= until {
			place, _ := slices.BinarySearch(p.freeAt, b.ready)
			p.freeAt, o.Boots = slices.Insert(p.freeAt, place, b.ready), append(o.Boots, duration(until-b.ordered)) // timed at a look, as live
		}
		return b.ready <= until
	})
	for ; a.next < until; a.draw() {
		p.waiting, o.Arrived = append(p.waiting, a.next), o.Arrived+1
	}
	started, work := p.serve(until)

	running, ahead := 0, 0.0
	for i := len(p.freeAt) - 1; i >= 0 && p.freeAt[i] > until; i-- {
		running, ahead = running+1, ahead+p.freeAt[i]-until
	}
	o.Finished, o.Worked = p.running+started-running, duration(max(p.ahead+work-ahead, 0))
	p.running, p.ahead = running, ahead
	o.Running, o.Backlog, o.Ready, o.Booting = running, len(p.waiting), len(p.freeAt), len(p.booting)
	if o.Backlog > 0 {
		o.OldestWait = duration(until - p.waiting[0])
	}
	p.Tasks, p.BusyHours = p.Tasks+o.Arrived, p.BusyHours+work/3600
	return o
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// serve starts the tasks that get a worker before a time, and returns their number and the sum of their times.
func (p *pool) serve(until moment) (started int, work float64) {
	mean, late := p.Task.Seconds(), p.Options.Late.Seconds()
	for ; started < len(p.waiting) && len(p.freeAt) > 0 && p.freeAt[0] < until; started++ {
		start, task := max(p.waiting[started], p.freeAt[0]), mean
		if start-p.waiting[started] > late {
			p.Result.Late++
		}
		if p.Varied {
			task *= p.taskTimes.ExpFloat64()
		}
		work += task
		place, _ := slices.BinarySearch(p.freeAt[1:], start+task)
		copy(p.freeAt, p.freeAt[1:place+1])
		p.freeAt[place] = start + task
	}
	if started == len(p.waiting) {
		p.waiting = p.waiting[:0]
	} else {
		p.waiting = p.waiting[started:]
	}
	return started, work
}

// resize treats all policies alike: it cancels the newest boots first, then removes idle workers, and then lets busy
// ones finish, at the pool's cost.
func (p *pool) resize(workers int, now moment) {
	for len(p.freeAt)+len(p.booting) < workers {
		takes := p.BootMin.Seconds() + p.bootTimes.Float64()*(p.BootMax-p.BootMin).Seconds()
		p.booting, p.Boots = append(p.booting, boot{now, now + takes}), p.Boots+1
	}
	kept := max(workers-len(p.freeAt), 0)
	if p.WholeBoots {
		for _, cancelled := range p.booting[kept:] {
			p.WorkerHours += (cancelled.ready - now) / 3600
		}
	}
	p.booting, p.MostWorkers = p.booting[:kept], max(p.MostWorkers, workers)
	for len(p.freeAt) > workers {
		if rest := p.freeAt[0] - now; rest > 0 {
			p.WorkerHours, p.running, p.ahead = p.WorkerHours+rest/3600, p.running-1, p.ahead-rest
		}
		p.freeAt = slices.Delete(p.freeAt, 0, 1)
	}
}

// finish counts as late the tasks that have waited too long by the end.
func (p *pool) finish(end moment) *Result {
	overdue, _ := slices.BinarySearch(p.waiting, end-p.Options.Late.Seconds())
	p.Result.Late += overdue
	p.LatePercent = 100 * float64(p.Result.Late) / float64(max(p.Tasks, 1))
	return &p.Result
}
