// Package queuehistory keeps the recent past of the queues, for charts. One node at a time takes the samples and
// keeps them in the store, so all nodes show the same, also after a restart.
package queuehistory

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

const (
	kind       = "queue-history"
	latestKey  = "latest"
	mostQueues = 200 // in a sample of a ring: the busiest
	// restFactor keeps the counting of a huge backlog to a small share of a core.
	restFactor = 30
)

// Ring is a span of the past, of which each Step has one sample: the highest figures that were seen in it.
type Ring struct {
	Name       string
	Span, Step time.Duration
}

// The rings.
var (
	Hour = Ring{"hour", time.Hour, 10 * time.Second}
	Day  = Ring{"day", 24 * time.Hour, 5 * time.Minute}
)

// Sample is the queues, by name, at one time.
type Sample struct {
	At     time.Time          `json:"at"`
	Queues map[string]Figures `json:"queues"`
}

// Figures are those of a [protocol.Queue] that are worth a chart.
type Figures struct {
	Backlog    int               `json:"b,omitzero"`
	OldestWait protocol.Duration `json:"o,omitzero"`
	Running    int               `json:"r,omitzero"`
	Workers    int               `json:"w,omitzero"`
	Slots      int               `json:"s,omitzero"`
}

// SampleOf takes the figures of some queues.
func SampleOf(now time.Time, queues []protocol.Queue) Sample {
	sample := Sample{now, map[string]Figures{}}
	for _, q := range queues {
		sample.Queues[q.Name] = Figures{q.Backlog, q.OldestWait, q.Running, q.Workers, q.Slots}
	}
	return sample
}

// Source is where the figures come from.
type Source interface {
	Queues(ctx context.Context, names ...string) ([]protocol.Queue, error)
	QueueSettings(ctx context.Context) (map[string]protocol.QueueSettings, error)
}

// History is the past of the queues.
type History struct {
	source  Source
	samples record.Table[Sample]
	latest  record.Table[reading]
}

// New returns the history that some records hold.
func New(source Source, records record.Keeper) *History {
	return &History{source, record.Table[Sample]{Keeper: records, Kind: kind}, record.Table[reading]{Keeper: records, Kind: kind}}
}

// Keep takes samples, whenever it is this node's turn, until ctx ends.
func (h *History) Keep(ctx context.Context, log *slog.Logger) {
	for rest := time.Duration(0); pause.For(ctx, rest+Hour.Step-time.Duration(time.Now().UnixNano())%Hour.Step); {
		if ours, _ := h.samples.Keeper.Owns(kind, latestKey); !ours {
			continue
		}
		began := time.Now()
		if err := h.Take(ctx, began); err != nil && ctx.Err() == nil {
			log.Debug("the queues' history misses a sample", "error", err)
		}
		rest = min(restFactor*time.Since(began), freshFor/2).Truncate(Hour.Step)
	}
}

// Take adds a sample of the queues as they stand. A server that has no queues writes nothing.
func (h *History) Take(ctx context.Context, now time.Time) error {
	queues, err := h.source.Queues(ctx)
	if err == nil {
		err = h.keepReading(ctx, now, queues)
	}
	if err != nil || len(queues) == 0 {
		return err
	}
	slices.SortStableFunc(queues, func(a, b protocol.Queue) int { return cmp.Compare(b.Backlog+b.Running, a.Backlog+a.Running) })
	queues = queues[:min(len(queues), mostQueues)]
	return cmp.Or(h.add(ctx, Hour, now, queues), h.add(ctx, Day, now, queues))
}

func (h *History) add(ctx context.Context, ring Ring, now time.Time, queues []protocol.Queue) error {
	at := now.Truncate(ring.Step)
	slot := at.UnixNano() % int64(ring.Span) / int64(ring.Step)
	_, err := h.samples.Update(ctx, ring.Name+"/"+strconv.FormatInt(slot, 10), func(entry *record.Entry[Sample]) error {
		if !entry.Value.At.Equal(at) {
			entry.Value = Sample{at.UTC(), map[string]Figures{}}
		}
		for name, q := range SampleOf(now, queues).Queues {
			if f, known := entry.Value.Queues[name]; known || len(entry.Value.Queues) < mostQueues {
				entry.Value.Queues[name] = Figures{
					max(f.Backlog, q.Backlog), max(f.OldestWait, q.OldestWait), max(f.Running, q.Running), max(f.Workers, q.Workers), max(f.Slots, q.Slots),
				}
			}
		}
		return nil
	})
	return err
}

// Samples returns those of a ring that are within its span, oldest first.
func (h *History) Samples(ctx context.Context, ring Ring, now time.Time) ([]Sample, error) {
	entries, err := h.samples.List(ctx, record.Prefix(ring.Name+"/"))
	var samples []Sample
	for _, entry := range entries {
		if now.Sub(entry.Value.At) < ring.Span {
			samples = append(samples, entry.Value)
		}
	}
	slices.SortFunc(samples, func(a, b Sample) int { return a.At.Compare(b.At) })
	return samples, err
}
