package policy

import (
	"math"
	"time"
)

// The defaults of Kubernetes' horizontal pod autoscaler.
const (
	ProportionalPeriod = 15 * time.Second
	UsualUtilisation   = 0.75
	tolerance          = 0.1
	stabilisation      = 300 // seconds
)

// Proportional sizes a pool as Kubernetes' horizontal pod autoscaler does. It is the baseline of the simulation, and
// the yardstick of the default policy's budget. Call one of its methods once a [ProportionalPeriod].
type Proportional struct{ recommended peak }

// ByUtilisation takes the ready workers' mean utilisation over its target.
func (p *Proportional) ByUtilisation(at time.Time, ratio float64, ready, booting int) int {
	current, counted := ready+booting, ready
	if ratio > 1 && booting > 0 { // they count as idle, but never turn a rise into a fall
		ratio, counted = max(ratio*float64(ready)/float64(current), 1), current
	}
	if ready == 0 {
		ratio = 1
	}
	return p.follow(at, ratio, counted, current)
}

// ByTotal takes a measure of the whole pool, such as a queue's length, over its target for one worker.
func (p *Proportional) ByTotal(at time.Time, workers float64, current int) int {
	counted := max(current, 1)
	return p.follow(at, workers/float64(counted), counted, counted)
}

func (p *Proportional) follow(at time.Time, ratio float64, counted, current int) int {
	if p.recommended == nil { // the size that it finds counts as recommended
		p.recommended.add(seconds(at), current)
	}
	wanted := current
	if math.Abs(ratio-1) > tolerance {
		wanted = int(math.Ceil(ratio*float64(counted) - 1e-9))
	}
	p.recommended.add(seconds(at), wanted)
	highest := p.recommended.since(seconds(at) - stabilisation)
	if wanted > current {
		return min(wanted, max(2*current, current+4))
	}
	return min(highest, current)
}
