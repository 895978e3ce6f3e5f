package policy

import (
	"fmt"
	"time"
)

// Decision is how many workers a pool should have, and why.
type Decision struct {
	Workers int
	Cause   Cause
	Rule    *Rule // if one is the cause

	Load, Forecast     float64 // in busy slots: of the latest arrivals, and of those to expect
	TaskTime, BootTime float64 // in seconds
}

// Cause is what settled a decision.
type Cause uint8

// The causes.
const (
	Unchanged Cause = iota
	Unmeasured
	Idle
	Load
	Forecast
	Backlog
	ByRule
	Minimum
	Maximum
)

// Reason puts a decision into words.
func (d *Decision) Reason(o *Observation) string {
	switch d.Cause {
	case Unmeasured:
		return "the queue can't be measured, so no worker is removed"
	case Idle:
		return "there is no work, and none is expected"
	case Load:
		return fmt.Sprintf("the load is %.1f busy slots, and %.1f are expected", d.Load, d.Forecast)
	case Forecast:
		return fmt.Sprintf("the load usually rises now, from %.1f busy slots to %.1f", d.Load, d.Forecast)
	case Backlog:
		return fmt.Sprintf("the backlog is %d, its oldest task has waited %s, and the load is %.1f busy slots",
			o.Backlog, o.OldestWait.Round(100*time.Millisecond), d.Load)
	case ByRule:
		return fmt.Sprintf("the rule %q applies: the pool is %.0f%% busy, with a backlog of %d", d.Rule.Text, 100*o.Busy(), o.Backlog)
	case Minimum:
		return "that is the pool's minimum"
	case Maximum:
		return fmt.Sprintf("that is the pool's maximum; the backlog is %d, and the load is %.1f busy slots", o.Backlog, d.Load)
	}
	return "no rule applies"
}
