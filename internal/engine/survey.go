package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// surveyLasts is how long a core goes on counting and draining for a manager that has fallen silent.
const surveyLasts = 10 * time.Minute

// SurveyRequest is what the manager of a pool asks of each node. Nothing of it is stored, so the manager repeats it.
type SurveyRequest struct {
	Queue string
	Count bool // take the queue's traffic, and count on from zero

	// Drain is the instances whose workers get no more tasks. It replaces the same Sender's last list.
	Sender string
	Drain  []string
}

// Survey is a pool's queue and all workers, taken after the drain has come into force: a draining worker that holds
// nothing here will hold nothing.
type Survey struct {
	Queue   protocol.Queue
	Traffic Traffic
	Workers Census
	Shards  int // that it covers
}

// Traffic is what a queue has seen since it was last counted.
type Traffic struct {
	Span              time.Duration // 0 if the counting only begins
	Arrived, Finished int
	Worked            time.Duration // summed over the tasks that were held
}

// meter counts the traffic of a queue. Only the queues of pools have one.
type meter struct {
	Traffic
	since, accrued machine.Time
}

type drainOrder struct {
	instances []string
	given     machine.Time
}

// surveys is what the managers of pools have asked of a core.
type surveys struct {
	meters   map[string]*meter
	drains   map[string]drainOrder // by sender
	draining map[string]bool       // the instances of them all
}

// meter counts tasks. It must come before any change to the number that the queue's workers hold.
func (c *Core) meter(queue string, arrived, finished int) {
	if m := c.meters[queue]; m != nil {
		m.Worked += time.Duration(c.leases.held[queue]) * c.since(m.accrued)
		m.Arrived, m.Finished, m.accrued = m.Arrived+arrived, m.Finished+finished, c.now
	}
}

func (c *Core) isDraining(worker string) bool {
	return len(c.draining) > 0 && c.draining[protocol.InstanceOf(worker)]
}

// tidySurveys forgets silent managers, and gathers the orders of the others.
func (c *Core) tidySurveys() {
	maps.DeleteFunc(c.meters, func(_ string, m *meter) bool { return c.since(m.since) > surveyLasts })
	maps.DeleteFunc(c.drains, func(_ string, o drainOrder) bool { return c.since(o.given) > surveyLasts })
	clear(c.draining)
	for _, order := range c.drains {
		for _, instance := range order.instances {
			c.draining[instance] = true
		}
	}
}

// SurveyCall makes one core's part of a survey, which lacks the Queue.
func SurveyCall(req SurveyRequest) *Query[Survey] {
	return query(func(c *Core) (Survey, error) {
		if c.meters == nil {
			c.surveys = surveys{map[string]*meter{}, map[string]drainOrder{}, map[string]bool{}}
		}
		c.drains[req.Sender] = drainOrder{req.Drain, c.now}
		c.tidySurveys()
		for _, name := range slices.Sorted(maps.Keys(c.workers)) {
			if c.isDraining(name) {
				c.endPolls(name, func(poll *WorkCall) bool {
					poll.drain = true
					return true
				})
			}
		}
		survey := Survey{Workers: c.census(), Shards: len(c.owned)}
		if req.Count {
			if m := c.meters[req.Queue]; m != nil {
				c.meter(req.Queue, 0, 0)
				survey.Traffic, survey.Traffic.Span = m.Traffic, c.since(m.since)
			}
			c.meters[req.Queue] = &meter{since: c.now, accrued: c.now}
		}
		return survey, nil
	})
}

// JoinSurveys makes one survey of the parts of all nodes. It fails if they don't cover each shard.
func (r *Reader) JoinSurveys(ctx context.Context, queue string, parts ...Survey) (*Survey, error) {
	whole := &Survey{Workers: Census{}}
	for i, part := range parts {
		whole.Workers.Add(part.Workers)
		whole.Shards += part.Shards
		t := &whole.Traffic
		t.Arrived, t.Finished, t.Worked = t.Arrived+part.Traffic.Arrived, t.Finished+part.Traffic.Finished, t.Worked+part.Traffic.Worked
		if i == 0 || part.Traffic.Span < t.Span {
			t.Span = part.Traffic.Span
		}
	}
	if whole.Shards != protocol.Shards {
		return nil, protocol.Errorf(protocol.Unavailable, "some shards are moving between nodes")
	}
	queues, err := r.DescribeQueues(ctx, time.Now(), whole.Workers, []string{queue})
	if err != nil {
		return nil, err
	}
	whole.Queue = queues[0]
	return whole, nil
}

// Survey measures a pool's queue, and drains workers.
func (e *Engine) Survey(ctx context.Context, req SurveyRequest) (*Survey, error) {
	part, err := Ask(ctx, e, SurveyCall(req))
	if err != nil {
		return nil, err
	}
	return e.JoinSurveys(ctx, req.Queue, part)
}
