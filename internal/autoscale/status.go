package autoscale

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

var _ protocol.Autoscaler = (*Manager)(nil)

const mostSamples = 2000 // in an answer

func (p *Pool) status() protocol.Pool {
	return protocol.Pool{Name: p.Name, Queue: p.Queue, Provider: p.Provider, DryRun: p.DryRun, Min: p.Min, Max: p.Max}
}

// Pools implements [protocol.Autoscaler].
func (m *Manager) Pools(ctx context.Context) ([]protocol.Pool, error) {
	states, err := m.states.List(ctx, record.Range{})
	if err != nil {
		return nil, err
	}
	current, pools := m.rules.Load(), []protocol.Pool{}
	for _, pool := range current.pools {
		if !slices.ContainsFunc(states, func(s record.Entry[state]) bool { return s.Key == pool.Name }) {
			states = append(states, record.Entry[state]{Value: state{Status: pool.status()}})
		}
	}
	for _, s := range states {
		status := s.Value.Status
		if time.Now().After(s.Value.Expires) {
			status.Measured = false
			status.Problems = []string{"no node keeps this pool at present; every node needs the rules file"}
		}
		if current.problem != "" && !slices.Contains(status.Problems, current.problem) {
			status.Problems = append(status.Problems, current.problem)
		}
		pools = append(pools, status)
	}
	slices.SortFunc(pools, func(a, b protocol.Pool) int { return cmp.Compare(a.Name, b.Name) })
	return pools, nil
}

func (m *Manager) status(ctx context.Context, name string) (*protocol.Pool, error) {
	pools, err := m.Pools(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(pools, func(p protocol.Pool) bool { return p.Name == name })
	if i < 0 {
		return nil, protocol.Errorf(protocol.NotFound, "there is no pool %.70q", name)
	}
	return &pools[i], nil
}

// Pool implements [protocol.Autoscaler].
func (m *Manager) Pool(ctx context.Context, name string, past time.Duration) (*protocol.PoolHistory, error) {
	if past < 0 || past > protocol.MaxPoolPast {
		return nil, protocol.Errorf(protocol.Invalid, "a pool's past is kept for %.0fh", protocol.MaxPoolPast.Hours())
	}
	status, err := m.status(ctx, name)
	if err != nil {
		return nil, err
	}
	history, now := &protocol.PoolHistory{Pool: *status}, time.Now()
	from := now.Add(-cmp.Or(past, time.Hour))
	for start := from.Truncate(time.Hour); !start.After(now); start = start.Add(time.Hour) {
		h, err := m.hours.Get(ctx, hourKey(name, start))
		if err != nil {
			return nil, err
		}
		history.Decisions = append(history.Decisions, slices.DeleteFunc(h.Value.Decisions, func(d protocol.PoolDecision) bool { return d.At.Before(from) })...)
		history.Samples = append(history.Samples, slices.DeleteFunc(h.Value.Samples, func(s protocol.PoolSample) bool { return s.At.Before(from) })...)
	}
	history.Samples = thinned(history.Samples, mostSamples)
	if n := len(history.Samples); n > 0 && status.Measured && status.Updated.After(history.Samples[n-1].At) {
		history.Samples = append(history.Samples, sampleOf(status, history.Samples[n-1].Slots))
	}
	return history, nil
}
