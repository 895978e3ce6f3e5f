package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// drainLimit is how long the last runs may take before the system counts as hung.
const drainLimit = 2 * time.Minute

// load keeps a number of runs in flight on a system.
type load struct {
	system  system
	started atomic.Int64
}

// finish is a run whose result was checked.
type finish struct {
	at, took time.Duration
}

type finishes []finish

// apply starts runs for the given time and then lets them all end. Cutting off at a deadline
// instead would miscount a system whose runs advance in step and so finish in waves.
func (l *load) apply(ctx context.Context, inFlight int, duration time.Duration) (finishes, error) {
	ctx, cancel := context.WithTimeout(ctx, duration+drainLimit)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	lanes := make([]finishes, inFlight)
	begin := time.Now()
	for i := range lanes {
		group.Go(func() error {
			for start := time.Since(begin); start < duration || len(lanes[i]) == 0; {
				if err := l.runOnce(ctx); err != nil {
					return err
				}
				end := time.Since(begin)
				lanes[i] = append(lanes[i], finish{at: end, took: end - start})
				start = end
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(lanes...), nil
}

func (l *load) runOnce(ctx context.Context) error {
	input := newPayload(l.started.Add(1), 0)
	output, err := l.system.Run(ctx, input)
	if err == nil {
		err = checkResult(input, output)
	}
	if err != nil {
		return fmt.Errorf("run %d: %w", input.Run, err)
	}
	return nil
}

func (f finishes) stepsPerSecond() float64 {
	var last time.Duration
	for _, run := range f {
		last = max(last, run.at)
	}
	return f.stepsPerSecondBetween(0, last)
}

func (f finishes) stepsPerSecondBetween(from, to time.Duration) float64 {
	steps := 0
	for _, run := range f {
		if from < run.at && run.at <= to {
			steps += stepsInRun
		}
	}
	return float64(steps) / (to - from).Seconds()
}

// percentileMillis is by nearest rank.
func (f finishes) percentileMillis(percent float64) float64 {
	times := make([]time.Duration, len(f))
	for i, run := range f {
		times[i] = run.took
	}
	slices.Sort(times)
	return millis(times[int(math.Ceil(percent*float64(len(f))/100))-1])
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
