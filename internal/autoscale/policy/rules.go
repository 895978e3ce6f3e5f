package policy

import (
	"math"
	"time"
)

// Rule changes or bounds a pool's size while all of its conditions hold.
type Rule struct {
	Text   string // as the user would say it
	When   []Condition
	During *Hours
	For    time.Duration // that the conditions must have held; after Add or Remove, they must hold that long again

	Action  Action
	Workers int
	Percent bool // Workers is a share of the ready ones
}

// Action is what a [Rule] does.
type Action uint8

// The actions.
const (
	Add Action = iota
	Remove
	AtLeast
	AtMost
)

// Condition compares a measure with a value.
type Condition struct {
	Measure             Measure
	Value               float64
	Below, Equal, Above bool // which outcomes satisfy it
}

// Measure is something of a pool that a [Condition] tests.
type Measure uint8

// The measures.
const (
	BusyShare Measure = iota
	BacklogTasks
	WaitSeconds
)

func (c Condition) holds(o *Observation) bool {
	value := [...]float64{BusyShare: o.Busy(), BacklogTasks: float64(o.Backlog), WaitSeconds: o.OldestWait.Seconds()}[c.Measure]
	return c.Below && value < c.Value || c.Equal && value == c.Value || c.Above && value > c.Value
}

// Hours are a time of day on some days of the week. If To is not after From, they end on the next day.
type Hours struct {
	Days     [7]bool       // by [time.Weekday], on which they begin
	From, To time.Duration // on the clock
}

func (h *Hours) contain(t time.Time) bool {
	hour, minute, second := t.Clock()
	clock := time.Duration(hour*3600+minute*60+second) * time.Second
	if h.From < h.To {
		return h.Days[t.Weekday()] && h.From <= clock && clock < h.To
	}
	return h.Days[t.Weekday()] && h.From <= clock || h.Days[(t.Weekday()+6)%7] && clock < h.To
}

// raise is the size to which a rule has last added.
type raise struct {
	workers int
	until   time.Time
	rule    *Rule
}

// applies reports whether a rule's conditions hold, and have for long enough.
func (p *Policy) applies(index int, o *Observation) bool {
	rule, since := &p.settings.Rules[index], &p.holding[index]
	holds := rule.During == nil || rule.During.contain(o.At.In(p.settings.Zone))
	for _, condition := range rule.When {
		holds = holds && !o.Missing && condition.holds(o)
	}
	if !holds {
		*since = time.Time{}
		return false
	}
	if since.IsZero() {
		*since = o.At
	}
	return o.At.Sub(*since) >= rule.For
}

// applyRules adds and removes. Adding counts from the ready workers, so those that boot aren't ordered again, and
// it wins over removing.
func (p *Policy) applyRules(o *Observation, d *Decision) {
	adding := false
	for i := range p.settings.Rules {
		rule := &p.settings.Rules[i]
		if rule.Action > Remove || !p.applies(i, o) {
			continue
		}
		p.holding[i] = o.At
		step := rule.Workers
		if rule.Percent {
			step = max(int(math.Ceil(float64(o.Ready*step)/100)), 1)
		}
		if rule.Action == Add && !o.Paused {
			if workers := min(o.Ready+step, p.settings.Max); !adding || workers > p.added.workers {
				p.added, adding = raise{workers, o.At.Add(p.settings.Cooldown), rule}, true
			}
		} else if fewer := max(o.workers()-step, 0); rule.Action == Remove && fewer < d.Workers {
			if fewer > 0 || !o.needsWorker() {
				d.Workers, d.Cause, d.Rule = fewer, ByRule, rule
			}
		}
	}
	// The default policy would take back at once what a rule has added.
	lasts := p.settings.Wait > 0 && o.At.Before(p.added.until)
	if adding && d.Cause == ByRule {
		d.Workers = o.workers()
	}
	if (adding || lasts) && p.added.workers >= d.Workers {
		d.Workers, d.Cause, d.Rule = p.added.workers, ByRule, p.added.rule
	}
}

// bound keeps a decision within the rules' bounds, of which a minimum wins, and then within the pool's own.
func (p *Policy) bound(o *Observation, d *Decision) {
	for _, action := range [...]Action{AtMost, AtLeast} {
		for i := range p.settings.Rules {
			rule := &p.settings.Rules[i]
			if rule.Action == action && p.applies(i, o) && (action == AtMost && d.Workers > rule.Workers || action == AtLeast && d.Workers < rule.Workers) {
				d.Workers, d.Cause, d.Rule = rule.Workers, ByRule, rule
			}
		}
	}
	if d.Workers < p.settings.Min {
		d.Workers, d.Cause = p.settings.Min, Minimum
	} else if d.Workers > p.settings.Max {
		d.Workers, d.Cause = p.settings.Max, Maximum
	}
}
