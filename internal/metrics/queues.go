package metrics

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/segno-flow/segno/protocol"
)

// Node is what is asked at a scrape.
type Node interface {
	Queues(ctx context.Context, names ...string) ([]protocol.Queue, error)
	ShardsOwned() int
}

const (
	queuesFresh   = time.Second     // since counting them reads a row for each waiting task
	queuesTimeout = 3 * time.Second // after which a scrape goes without them
)

type queueGauge struct {
	desc *prometheus.Desc
	read func(*protocol.Queue) float64
}

func gauge(name, help string, read func(*protocol.Queue) float64) queueGauge {
	return queueGauge{prometheus.NewDesc(name, help+" The same on every node.", []string{"queue"}, nil), read}
}

var queueGauges = []queueGauge{
	gauge("segno_queue_backlog", "Tasks that wait for a worker.", func(q *protocol.Queue) float64 { return float64(q.Backlog) }),
	gauge("segno_queue_oldest_wait_seconds", "How long the oldest waiting task has waited.",
		func(q *protocol.Queue) float64 { return time.Duration(q.OldestWait).Seconds() }),
	gauge("segno_queue_running", "Tasks that workers hold.", func(q *protocol.Queue) float64 { return float64(q.Running) }),
	gauge("segno_queue_workers", "Workers that serve the queue.", func(q *protocol.Queue) float64 { return float64(q.Workers) }),
	gauge("segno_queue_slots", "How many tasks its workers can hold.", func(q *protocol.Queue) float64 { return float64(q.Slots) }),
	gauge("segno_queue_busy_slots", "How many tasks its workers hold, of any queue.", func(q *protocol.Queue) float64 { return float64(q.BusySlots) }),
	gauge("segno_queue_paused", "1 if the queue is paused.", func(q *protocol.Queue) float64 {
		if q.Paused {
			return 1
		}
		return 0
	}),
}

// queueCollector shares one reading of the queues among the scrapes that come close together.
type queueCollector struct {
	node Node
	now  func() time.Time

	lock   sync.Mutex
	read   time.Time
	queues []protocol.Queue
	err    error
}

// Describe implements [prometheus.Collector].
func (c *queueCollector) Describe(descs chan<- *prometheus.Desc) {
	for _, g := range queueGauges {
		descs <- g.desc
	}
}

// Collect implements [prometheus.Collector].
func (c *queueCollector) Collect(metrics chan<- prometheus.Metric) {
	queues, err := c.latest()
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(queueGauges[0].desc, fmt.Errorf("the queues could not be read: %w", err))
		return
	}
	for i := range queues {
		for _, g := range queueGauges {
			metrics <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, g.read(&queues[i]), label(queues[i].Name))
		}
	}
}

func (c *queueCollector) latest() ([]protocol.Queue, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.now().Sub(c.read) >= queuesFresh {
		ctx, cancel := context.WithTimeout(context.Background(), queuesTimeout)
		defer cancel()
		c.queues, c.err = c.node.Queues(ctx)
		c.queues, c.read = longest(c.queues), c.now()
	}
	return c.queues, c.err
}

// longest keeps the queues with the most work, and makes one of the rest.
func longest(queues []protocol.Queue) []protocol.Queue {
	if len(queues) <= maxQueues {
		return queues
	}
	slices.SortStableFunc(queues, func(a, b protocol.Queue) int { return cmp.Compare(b.Backlog+b.Running, a.Backlog+a.Running) })
	rest := protocol.Queue{Name: other}
	for _, q := range queues[maxQueues:] {
		rest.Backlog, rest.Running, rest.OldestWait = rest.Backlog+q.Backlog, rest.Running+q.Running, max(rest.OldestWait, q.OldestWait)
		rest.Workers, rest.Slots, rest.BusySlots = rest.Workers+q.Workers, rest.Slots+q.Slots, rest.BusySlots+q.BusySlots
	}
	return append(queues[:maxQueues], rest)
}
