package queuehistory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

const (
	deepBacklog = 2000 // tasks in all queues, from which on a page doesn't wait for them to be counted
	freshFor    = 2 * time.Minute
)

// reading is the latest count of the queues. It is kept only while their backlog is deep.
type reading struct {
	At     time.Time        `json:"at"`
	Queues []protocol.Queue `json:"queues"`
}

func (h *History) keepReading(ctx context.Context, now time.Time, queues []protocol.Queue) (err error) {
	backlog := 0
	for _, q := range queues {
		backlog += q.Backlog
	}
	if backlog < deepBacklog {
		_, err = h.latest.Delete(ctx, latestKey)
		return err
	}
	_, err = h.latest.Update(ctx, latestKey, func(entry *record.Entry[reading]) error {
		entry.Value = reading{now, queues}
		return nil
	})
	return err
}

// Present lists the queues by name, at a cost that doesn't grow with their backlog. While that is deep, the figures
// are those of the latest sample, whose time it returns. The settings are always the present ones.
func (h *History) Present(ctx context.Context, now time.Time) (queues []protocol.Queue, counted time.Time, err error) {
	latest, err := h.latest.Get(ctx, latestKey)
	if err != nil || now.Sub(latest.Value.At) > freshFor {
		queues, err = h.source.Queues(ctx)
		return queues, time.Time{}, err
	}
	settings, err := h.source.QueueSettings(ctx)
	for _, q := range latest.Value.Queues {
		q.QueueSettings = settings[q.Name]
		queues = append(queues, q)
		delete(settings, q.Name)
	}
	for name, only := range settings {
		queues = append(queues, protocol.Queue{Name: name, QueueSettings: only})
	}
	slices.SortFunc(queues, func(a, b protocol.Queue) int { return cmp.Compare(a.Name, b.Name) })
	return queues, latest.Value.At, err
}
