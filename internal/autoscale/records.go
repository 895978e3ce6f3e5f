package autoscale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/autoscale/policy"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

// tables are the records of pools.
type tables struct {
	states   record.Table[state]  // written in each round
	memories record.Table[memory] // larger, and written seldom
	hours    record.Table[hour]
}

func newTables(keeper record.Keeper) tables {
	return tables{
		record.Table[state]{Keeper: keeper, Kind: "pool"}, record.Table[memory]{Keeper: keeper, Kind: "pool-memory"},
		record.Table[hour]{Keeper: keeper, Kind: "pool-hour"},
	}
}

type state struct {
	Status  protocol.Pool
	Expires time.Time // if no node has written it again
	Fleet   string
	Roll    roll
}

type memory struct {
	Queue string
	policy.Memory
}

// hour is a pool's journal of one hour. Its key comes round again after [protocol.MaxPoolPast], so nothing piles up.
type hour struct {
	Start     time.Time
	Decisions []protocol.PoolDecision
	Samples   []protocol.PoolSample
}

const (
	mostAnHour    = 360 // decisions, or samples
	sampleBusy    = 15 * time.Second
	sampleResting = 2 * time.Minute
)

func hourKey(pool string, start time.Time) string {
	return fmt.Sprintf("%s/%d", pool, start.Unix()/3600%int64(protocol.MaxPoolPast/time.Hour+1))
}

// journal gathers what is yet to be written.
type journal struct {
	table   record.Table[hour]
	pool    string
	pending hour
	last    protocol.PoolSample
}

func (j *journal) decide(d protocol.PoolDecision) {
	j.pending.Decisions = latest(append(j.pending.Decisions, d))
}

// sample keeps each change of size, and otherwise a sample now and then.
func (j *journal) sample(s protocol.PoolSample) {
	every := sampleResting
	if s.Load != j.last.Load || s.Backlog != j.last.Backlog {
		every = sampleBusy
	}
	if s.Wanted != j.last.Wanted || s.Ready != j.last.Ready || s.At.Sub(j.last.At) >= every-time.Second {
		j.pending.Samples, j.last = latest(append(j.pending.Samples, s)), s
	}
}

func latest[T any](items []T) []T { return items[max(len(items)-mostAnHour, 0):] }

func (j *journal) write(ctx context.Context) error {
	if len(j.pending.Decisions)+len(j.pending.Samples) == 0 {
		return nil
	}
	start := time.Now().Truncate(time.Hour)
	_, err := j.table.Update(ctx, hourKey(j.pool, start), func(entry *record.Entry[hour]) error {
		h := &entry.Value
		if !h.Start.Equal(start) {
			*h = hour{Start: start}
		}
		h.Decisions, h.Samples = latest(append(h.Decisions, j.pending.Decisions...)), append(h.Samples, j.pending.Samples...)
		if len(h.Samples) > mostAnHour {
			h.Samples = thinned(h.Samples, mostAnHour/2)
		}
		return nil
	})
	if err == nil {
		j.pending = hour{}
	}
	return err
}

// thinned keeps, of each run of samples, the one with the most load.
func thinned(samples []protocol.PoolSample, most int) (kept []protocol.PoolSample) {
	for run := range slices.Chunk(samples, len(samples)/most+1) {
		kept = append(kept, slices.MaxFunc(run, func(a, b protocol.PoolSample) int { return cmp.Compare(a.Load, b.Load) }))
	}
	return kept
}

func sampleOf(p *protocol.Pool, slots int) protocol.PoolSample {
	return protocol.PoolSample{At: p.Updated, Wanted: p.Wanted, Ready: p.Ready, Slots: slots, Backlog: p.Backlog, Load: p.Load, Forecast: p.Forecast}
}
