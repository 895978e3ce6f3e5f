package simulator

import (
	"context"
	"slices"
	"time"

	"github.com/segno-flow/segno/protocol"
)

const (
	spreading = 5 * time.Second       // within which a node learns of new settings by itself
	savedUp   = 50 * time.Millisecond // of a rate
)

// policy is a queue's settings, from one change to the next.
type policy struct {
	protocol.QueueSettings
	binding time.Time   // after which every node must go by it
	claims  []time.Time // since then
	granted time.Time   // the latest permit, until a claim has used it
}

func (a *audit) readPolicies() {
	described, err := a.reader.DescribeQueues(context.Background(), a.now, nil, queues)
	a.succeeds(err)
	for _, q := range described {
		if p := a.policies[q.Name]; p == nil {
			a.policies[q.Name] = &policy{}
		} else if p.QueueSettings != q.QueueSettings {
			a.trace("%s is set to %+v", q.Name, q.QueueSettings)
			a.policies[q.Name] = &policy{QueueSettings: q.QueueSettings, binding: a.now.Add(spreading)}
		}
	}
}

// wasFree reports whether nothing has held a queue's tasks back since the given time.
func (a *audit) wasFree(queue string, since time.Time) bool {
	p := a.policies[queue]
	return p == nil || !p.Paused && p.Limit == 0 && p.Rate.Tasks == 0 && p.binding.Before(since)
}

func isAdmitted(r *record, t *task, e *protocol.Event) {
	queue := t.queue()
	if p := r.policies[queue]; p != nil && e.Time.After(p.binding) {
		r.require(!p.Paused, "%s is claimed while %s is paused", t.Name, queue)
		r.checkRate(queue, p, e.Time)
		r.drawnFrom = append(r.drawnFrom, queue)
	}
}

// checkRate looks at each stretch that ends with a claim, and in which the queue's dealer has stayed the same.
func (a *audit) checkRate(queue string, p *policy, at time.Time) {
	if p.Rate.Tasks == 0 {
		return
	}
	granted := p.granted
	if p.granted = (time.Time{}); !granted.IsZero() && !a.isSteadySince(granted) {
		return // the permit is an earlier dealer's, which the present one can't know of
	}
	perSecond := float64(p.Rate.Tasks) / p.Rate.Per.Seconds()
	p.claims = append(slices.DeleteFunc(p.claims, func(claimed time.Time) bool { return !a.isSteadySince(claimed) }), at)
	for i, first := range p.claims {
		claims, stretch := len(p.claims)-i, at.Sub(first).Abs()
		a.require(float64(claims-1) <= perSecond*(stretch+savedUp).Seconds()+1e-6, "%d tasks of %s are claimed in %v, at a rate of %v", claims, queue, stretch, p.Rate)
	}
	a.report.Tally["a claim under a rate"]++
}

// checkLimits runs once a whole commit has been read, since a claim may take the room that another run has left in it.
func (a *audit) checkLimits() {
	for _, queue := range a.drawnFrom {
		limit, held := a.policies[queue].Limit, 0
		if limit == 0 {
			continue
		}
		for _, r := range a.runs {
			for _, t := range r.tasks {
				if t.attempt != nil && t.attempt.isHeld() && t.queue() == queue {
					held++
				}
			}
		}
		a.require(held <= limit, "%d tasks of %s are held, with a limit of %d", held, queue, limit)
		a.report.Tally["a claim under a limit"]++
	}
	a.drawnFrom = a.drawnFrom[:0]
}
