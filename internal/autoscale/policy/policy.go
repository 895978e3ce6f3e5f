// Package policy decides how many workers a pool should have. It has no I/O, clock or randomness, so the live
// manager and the simulation run the same code, and neither can show it the future.
package policy

import (
	"cmp"
	"math"
	"time"
)

// Settings are what a user says of a pool.
type Settings struct {
	Min, Max int
	Wait     time.Duration  // that a task should wait at most; with 0, the rules alone size the pool
	Cooldown time.Duration  // without work, before the pool goes to its minimum
	Boot     time.Duration  // assumed until one is measured
	Budget   float64        // the cost that spare workers may bring the pool to, as a share of a utilisation target's
	Zone     *time.Location // of the rules' hours, and of the days whose pattern is learnt
	Rules    []Rule
}

// MostWorkers is the highest maximum.
const MostWorkers = 100_000

// The defaults of [Settings].
const (
	DefaultWait     = time.Minute
	DefaultCooldown = 5 * time.Minute
	DefaultBoot     = time.Minute
	DefaultBudget   = 1.0
)

// Interval is how often a pool with these settings is looked at.
func (s *Settings) Interval() time.Duration {
	return min(max(cmp.Or(s.Wait, DefaultWait)/4, 250*time.Millisecond), 15*time.Second)
}

// Observation is a pool at one moment, and what has happened since the one before.
type Observation struct {
	At      time.Time
	Missing bool // the queue could not be measured: only Ready and Booting are known

	Span              time.Duration // that the next three cover; 0 if they weren't counted
	Arrived, Finished int
	Worked            time.Duration   // summed over the tasks that were held
	Boots             []time.Duration // of the workers that have become ready

	Backlog, Running int
	OldestWait       time.Duration

	Ready, Booting int // workers. Those that drain are neither
	Slots          int // of one worker
	OtherSlots     int // of workers on the same queue that are not the pool's

	Paused bool    // the queue hands out nothing,
	Limit  int     // or at most so many tasks at once,
	Rate   float64 // or so many a second
}

func (o *Observation) workers() int { return o.Ready + o.Booting }

// Busy is the share of the ready slots that was in use. It is 1 if there are none and work waits.
func (o *Observation) Busy() float64 {
	slots := float64(o.Ready*o.Slots + o.OtherSlots)
	switch {
	case slots == 0:
		return float64(min(o.Backlog, 1))
	case o.Span == 0:
		return min(float64(o.Running)/slots, 1)
	}
	return min(float64(o.Worked)/float64(o.Span)/slots, 1)
}

// Memory is all that a policy has learnt. It is meant to be kept as JSON.
type Memory struct {
	Forecaster forecaster
	Durations  durations
	Account    account
}

// Policy sizes one pool.
type Policy struct {
	Memory
	settings Settings
	begun    bool
	pace     pace
	needs    peak      // lately
	lastWork time.Time // when the queue last had a task
	holding  []time.Time
	added    raise
}

// New returns a policy that knows nothing yet, unless its Memory is then filled.
func New(settings Settings) *Policy {
	p := &Policy{}
	p.Set(settings)
	return p
}

// Set changes the settings, and keeps what has been learnt.
func (p *Policy) Set(settings Settings) {
	settings.Zone = cmp.Or(settings.Zone, time.UTC)
	p.settings, p.holding = settings, make([]time.Time, len(settings.Rules))
}

// Decide learns from an observation and says how many workers should be ready or booting.
func (p *Policy) Decide(o *Observation) Decision {
	o.Slots = max(o.Slots, 1)
	if !p.begun && o.workers() > p.settings.Min { // what went before is unknown, so they are taken to have been needed
		p.lastWork = o.At
		p.needs.add(seconds(o.At), o.workers())
	}
	p.begun = p.begun || !o.Missing
	p.Durations.learn(o)
	p.pace = p.Durations.pace(&p.settings)
	d := Decision{Workers: o.workers(), Cause: Unmeasured, TaskTime: p.pace.task, BootTime: p.pace.boot}
	if o.Missing {
		if clear(p.holding); !p.isIdle(o) {
			p.lastWork = o.At
		}
		p.bound(o, &d)
		d.Workers = max(d.Workers, o.workers())
		return d
	}
	if o.Arrived+o.Backlog+o.Running+o.Finished > 0 && !o.Paused {
		p.lastWork = o.At
	}
	expected := p.Forecaster.observe(o, p.settings.Zone, p.pace)
	d.Load, d.Forecast = expected.recent*p.pace.task, expected.rate*p.pace.task
	if p.settings.Wait > 0 {
		p.Account.settle(o, p.pace)
		p.meetWait(o, expected, &d)
	} else {
		p.keep(o, &d)
	}
	p.applyRules(o, &d)
	p.bound(o, &d)
	return d
}

func (p *Policy) isIdle(o *Observation) bool { return o.At.Sub(p.lastWork) > p.settings.Cooldown }

// meetWait is the default policy.
func (p *Policy) meetWait(o *Observation, expected outlook, d *Decision) {
	if p.isIdle(o) && (o.Paused || !expected.workComes) {
		d.Workers, d.Cause = 0, Idle
		return
	}
	leeway := p.Account.leeway(p.settings.Budget, expected.settled*p.pace.task/float64(o.Slots))
	steady := p.workersFor(o, p.pace.steadySlots(o, expected, min(expected.caution, greatestCaution*max(leeway, 0))))
	d.Workers, d.Cause = steady, Load
	if expected.rising {
		d.Cause = Forecast
	}
	// Meeting a spike early saves more late tasks than the last spare workers do, so it is given up later.
	if catchUp := p.workersFor(o, p.pace.catchUpSlots(o, expected, min(3*leeway, 1))); catchUp > steady {
		d.Workers, d.Cause = catchUp, Backlog
	}
	now := seconds(o.At)
	slack := math.Sqrt(float64(max(steady-1, 0)) / float64(o.Slots)) // or chance would keep it ordering and removing
	p.needs.add(now, steady+int(slack))
	kept := p.needs.since(now - min(p.settings.Cooldown, time.Minute).Seconds())
	if o.OldestWait > p.settings.Wait/4 && !o.Paused {
		kept = o.workers()
	}
	if kept = min(kept, o.workers()); kept > d.Workers {
		d.Workers, d.Cause = kept, Load
	}
}

// workersFor turns slots into workers, leaving out those that the queue's settings or other workers make useless.
func (p *Policy) workersFor(o *Observation, slots float64) int {
	if o.Limit > 0 {
		slots = min(slots, float64(o.Limit))
	}
	if o.Rate > 0 {
		slots = min(slots, 1+2*o.Rate*p.pace.task)
	}
	if o.Paused {
		slots = float64(o.Running)
	}
	return int(math.Ceil(min(max(slots-float64(o.OtherSlots), 0)/float64(o.Slots), math.MaxInt32)))
}

// keep is the policy under the rules when there is no target wait: it only starts from zero, and ends there.
func (p *Policy) keep(o *Observation, d *Decision) {
	switch d.Cause = Unchanged; {
	case p.isIdle(o):
		d.Workers, d.Cause = 0, Idle
	case d.Workers == 0 && o.needsWorker():
		d.Workers, d.Cause = 1, Backlog
	}
}

func (o *Observation) needsWorker() bool {
	return o.Arrived+o.Backlog+o.Running > 0 && o.OtherSlots == 0 && !o.Paused
}

func seconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
