package policy

import (
	"slices"
	"time"
)

// account compares what a pool has cost with what a target of 75% utilisation would have cost on the same arrivals.
// No number of spare workers covers every spike, so this is what says how many are enough.
type account struct {
	Spent, Yardstick float64 // in worker-seconds, fading

	model yardstick
}

func (a *account) settle(o *Observation, p pace) {
	span := o.Span.Seconds()
	if span == 0 || o.Paused {
		return
	}
	kept := max(1-span/lessonsLast, 0)
	a.Spent = a.Spent*kept + span*(float64(o.workers())+float64(o.OtherSlots)/float64(o.Slots))
	a.Yardstick = a.Yardstick*kept + span*float64(a.model.follow(o, p))
}

// The shares of the budget at which leeway is whole, and at which it is gone. The rest is for the model's error.
const ampleSavings, noSavings = 0.90, 0.96

// leeway is how freely a pool may spend on what it might not need, from 0 to 1, and below 0 once it has overspent.
// An imagined day at the present load, which ended halfway, keeps a young account from swinging.
func (a *account) leeway(budget, busyWorkers float64) float64 {
	const band = noSavings - ampleSavings
	allowed, imagined := budget*a.Yardstick, 24*60*60*max(busyWorkers, 1)
	return min(max((noSavings*allowed-a.Spent+band*imagined/2)/(band*(allowed+imagined)), -2./3), 1)
}

// yardstick is a pool under a utilisation target, with work as a fluid.
type yardstick struct {
	scaler           Proportional
	ready, turn      int
	booting          []timedCount // by when they are ready
	offered, waiting float64      // in busy workers, and in worker-seconds
	worked, covered  float64      // since it last decided
}

// bootDeviations are how the model's boots differ, in turn.
var bootDeviations = [...]float64{-0.5, 1.5, -1.5, 0.5}

// follow passes an observation's arrivals through the model, and returns its workers.
func (y *yardstick) follow(o *Observation, p pace) int {
	now, span := seconds(o.At), o.Span.Seconds()
	booting := 0
	y.booting = slices.DeleteFunc(y.booting, func(order timedCount) bool {
		if order.count > 0 && order.at > now-span/2 {
			booting += order.count
			return false
		}
		y.ready += order.count
		return true
	})
	if y.ready == 0 {
		y.ready, y.offered = max(o.workers(), 1), float64(o.Running)/float64(o.Slots)
	}
	// A task's work is spread over its time.
	y.offered += (float64(o.Arrived)*p.task/float64(o.Slots)/span - y.offered) * min(1.5*span/(p.task+span), 1)
	y.waiting += y.offered * span
	done := min(y.waiting, float64(y.ready)*span)
	y.waiting, y.worked, y.covered = y.waiting-done, y.worked+done/float64(y.ready), y.covered+span
	if y.covered >= (ProportionalPeriod - time.Second).Seconds() {
		wanted := y.scaler.ByUtilisation(o.At, y.worked/y.covered/UsualUtilisation, y.ready, booting)
		y.resize(max(wanted, 1)-y.ready-booting, now, p)
		y.worked, y.covered = 0, 0
	}
	return y.ready + booting
}

func (y *yardstick) resize(change int, now float64, p pace) {
	if change > 0 {
		for parts := len(bootDeviations); parts > 0; parts-- {
			part := (change + parts - 1) / parts
			y.booting = append(y.booting, timedCount{now + p.boot*(1+bootDeviations[y.turn]*p.bootSpread), part})
			if change -= part; part > 0 {
				y.turn = (y.turn + 1) % len(bootDeviations)
			}
		}
		return
	}
	for last := len(y.booting) - 1; change < 0 && last >= 0; last-- {
		cancelled := min(-change, y.booting[last].count)
		change, y.booting[last].count = change+cancelled, y.booting[last].count-cancelled
	}
	y.ready += change
}
