package policy

import (
	"cmp"
	"math"
)

// durations learns how long tasks and boots take.
type durations struct {
	Worked, Finished    float64 // fading sums
	Boots               int
	Boot, BootDeviation float64
}

const (
	tasksRemembered = 200
	turnsRemembered = 20 // times a task's time
	bootsRemembered = 32
	longestHorizon  = 2 * 60 * 60.0
)

func (d *durations) learn(o *Observation) {
	kept := tasksRemembered / (tasksRemembered + float64(o.Finished))
	if d.Finished > 0 { // a large pool that grows has far more tasks in hand than have ended, which would make them look long
		lasts := turnsRemembered*d.Worked/d.Finished + 1e-9
		kept = max(kept, lasts/(lasts+o.Span.Seconds()))
	}
	d.Worked, d.Finished = (d.Worked+o.Worked.Seconds())*kept, (d.Finished+float64(o.Finished))*kept
	for _, boot := range o.Boots {
		d.Boots = min(d.Boots+1, bootsRemembered)
		d.Boot += (boot.Seconds() - d.Boot) / float64(d.Boots)
		d.BootDeviation += (math.Abs(boot.Seconds()-d.Boot) - d.BootDeviation) / float64(d.Boots)
	}
}

// pace is the times, in seconds, that set how far a pool must look ahead.
type pace struct {
	task, boot, wait float64
	bootSpread       float64 // the usual deviation of a boot, as a share of it
	lead             float64 // by which most workers that are ordered now are ready
	horizon          float64 // for which arrivals are forecast
}

func (d *durations) pace(s *Settings) pace {
	p := pace{wait: cmp.Or(s.Wait, DefaultWait).Seconds(), boot: s.Boot.Seconds()}
	if d.Boots > 0 {
		p.boot, p.bootSpread = d.Boot, min(d.BootDeviation/max(d.Boot, p.wait), 0.25)
	}
	if p.task = max(d.Worked, p.wait); d.Finished > 0 { // until a task has ended, all that is known is how long it has run
		p.task = max(d.Worked/d.Finished, 1e-4)
	}
	p.lead = min(p.boot+d.BootDeviation+s.Interval().Seconds(), longestHorizon)
	p.horizon = min(p.lead+p.wait, longestHorizon)
	return p
}

// The bounds of [pace.mostSlots]: multiples of the highest and of the mean load, each with the fewest slots it allows.
const (
	overHighest, fewSlots = 2.5, 20
	overMean, someSlots   = 25, 100
)

// mostSlots bounds reserve and haste. Ordering several times a spike's load saves many late tasks on the small spikes,
// which are common, and few on the great ones, where it would pass any quota. So a pool with great spikes stops at
// their own height, or at what starts the tasks that it has within the horizon.
func (p pace) mostSlots(o *Observation, expected outlook) float64 {
	highest, mean := expected.highest*p.task, expected.mean*p.task
	modest := min(max(overHighest*highest, fewSlots), max(overMean*mean, someSlots))
	return max(modest, highest, float64(o.Running+o.Backlog)*min(p.task/p.horizon, 1))
}

// steadySlots is enough to start in time all tasks that are here or come before more workers could, even if the
// forecast is too low by so many of its usual errors. Each slot starts one task now, and one more for each task's time.
func (p pace) steadySlots(o *Observation, expected outlook, caution float64) float64 {
	keepingUp := expected.rate * min(p.task, p.horizon)
	lasting := min(p.task/p.horizon, 1) // how much the number that run now says of later
	tasks := lasting*float64(o.Running) + (1-lasting)*keepingUp + float64(o.Backlog) + expected.rate*p.horizon + caution*expected.deviation
	return max(min(tasks/(1+(p.horizon+p.wait)/p.task), p.mostSlots(o, expected)), 1.02*keepingUp, 1e-9)
}

// catchUpSlots is enough to keep up and also to clear the backlog that new workers will find. With an eagerness of 1
// it takes the latest arrivals at their word, and pays for speed. With 0 it does neither, and below that it takes its time.
func (p pace) catchUpSlots(o *Observation, expected outlook, eagerness float64) float64 {
	haste := max(eagerness, 0)
	rate := expected.rate + haste*max(expected.latest-expected.rate, 0)
	ready := float64(o.Ready*o.Slots + o.OtherSlots)
	found := float64(o.Backlog) + (rate-ready/p.task)*p.boot
	served := ready * p.wait / p.task // within the wait
	excess := found - served/2
	if float64(o.Backlog) <= served/4 || excess <= 0 {
		if o.OldestWait.Seconds() > p.wait { // whatever the figures say, as when tasks hang
			return ready + 1
		}
		return 0
	}
	// Clearing it much faster than workers boot would pay for more booting than working.
	within := max(p.wait-o.OldestWait.Seconds()-p.boot, (0.3+1.5*(1-eagerness))*p.boot, p.wait/2, p.task)
	slots := min(rate*min(p.task, p.horizon)+excess*p.task/within, float64(o.Running+o.Backlog)+math.Floor(rate*p.horizon))
	// Where boots vary, the first of many are ready sooner than all of few. The rest are then cancelled.
	return min(slots+max(slots-ready, 0)*8*haste*p.bootSpread, p.mostSlots(o, expected))
}

// peak finds the highest of the latest values.
type peak []timedCount

type timedCount struct {
	at    float64
	count int
}

func (p *peak) add(at float64, count int) {
	kept := len(*p)
	for kept > 0 && (*p)[kept-1].count <= count {
		kept--
	}
	*p = append((*p)[:kept], timedCount{at, count})
}

// since forgets what came before a time, and returns the highest of the rest.
func (p *peak) since(at float64) int {
	for len(*p) > 0 && (*p)[0].at <= at {
		*p = (*p)[:copy(*p, (*p)[1:])]
	}
	if len(*p) == 0 {
		return 0
	}
	return (*p)[0].count
}
