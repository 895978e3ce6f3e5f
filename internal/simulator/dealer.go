package simulator

import (
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/engine"
)

const (
	announceEvery = time.Second
	dealAgain     = 300 * time.Millisecond
)

// dealer deals a queue's permits for as long as its node believes that it has the queue's shard. Like the one in a
// real cluster, it deals only when it is asked to, and once at a time.
type dealer struct {
	*node
	queue       string
	arbiter     engine.Arbiter
	busy, asked bool
	planned     time.Time
}

// announce is told of a core's backlog, in the middle of a step.
func (n *node) announce(topic string, _ int32, waiting bool) {
	if queue, ok := engine.PermitsFor(topic); ok {
		if n.stirred[queue] = waiting; waiting {
			n.askForDeal(queue)
		}
	}
}

func (n *node) repeatAnnouncements() {
	for _, queue := range queues {
		if n.stirred[queue] {
			n.askForDeal(queue)
		}
	}
}

func (w *world) askForDeal(queue string) {
	for _, n := range w.nodes {
		if d := n.dealers[queue]; d != nil {
			w.after(w.latency(), d.heed)
		}
	}
}

func (d *dealer) heed() {
	if d.asked = d.busy; d.busy || d.dealers[d.queue] != d || !d.link.shards[engine.QueueShard(d.queue)] {
		return
	}
	d.busy, d.planned = true, time.Time{}
	others := slices.DeleteFunc(slices.Clone(d.nodes), func(n *node) bool { return n == d.node || !slices.Contains(d.owners[:], n) })
	learnt := d.learnt
	d.askAll(others, func(theirs []engine.Demand) {
		d.askAll([]*node{d.node}, func(own []engine.Demand) {
			if demands := slices.Concat(theirs, own); engine.Consistent(d.queue, demands) && d.learnt.Equal(learnt) {
				d.grant(append(others, d.node), demands)
			} else {
				d.report.Tally["a deal that was given up"]++
				d.finish(d.now.Add(dealAgain))
			}
		})
	})
}

// askAll leaves a demand empty if its node doesn't answer.
func (d *dealer) askAll(nodes []*node, then func([]engine.Demand)) {
	demands, missing := make([]engine.Demand, len(nodes)), len(nodes)
	if missing == 0 {
		then(nil)
	}
	for i, n := range nodes {
		query(n, func() *engine.Query[engine.Demand] { return engine.DemandCall(d.queue) }, func(demand engine.Demand, done bool) {
			if done {
				demands[i] = demand
			}
			if missing--; missing == 0 {
				then(demands)
			}
		})
	}
}

func (d *dealer) grant(nodes []*node, demands []engine.Demand) {
	permits, again := d.arbiter.Deal(d.now, demands)
	var next func(i int)
	next = func(i int) {
		switch {
		case i == len(nodes):
			d.finish(again)
		case permits[i] == 0:
			next(i + 1)
		default:
			d.report.Tally["a grant"]++
			d.audit.policies[d.queue].granted = d.now
			d.trace("%s grants %s %d permits for %s", d.name, nodes[i].name, permits[i], d.queue)
			query(nodes[i], func() *engine.Query[bool] { return engine.GrantCall(d.queue, demands[i].Round, permits[i]) }, func(taken, done bool) {
				if !taken || !done {
					again = d.now.Add(dealAgain)
				}
				next(i + 1)
			})
		}
	}
	next(0)
}

func (d *dealer) finish(again time.Time) {
	if d.busy, d.planned = false, again; d.asked {
		d.heed()
	} else if !again.IsZero() {
		d.after(again.Sub(d.now).Truncate(time.Millisecond)+time.Millisecond, func() {
			if d.planned.Equal(again) {
				d.heed()
			}
		})
	}
}
