package main

import (
	"context"
	"fmt"
	"time"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
)

const startsAtOnce = 256

// timers has each timer in a run of its own, and restarts the server before they are due, so that none is in memory.
func (b *bench) timers(ctx context.Context) error {
	count := b.scaled(100_000, 1000)
	lead, err := b.timeToStart(ctx, count)
	if err != nil {
		return err
	}
	second := time.Now().Add(lead).Truncate(time.Second)
	due := func(i int) time.Time { return second.Add(time.Duration(i%1000) * time.Millisecond) }
	ids := make([]protocol.RunID, count)
	err = repeat(ctx, count, startsAtOnce, func(i int) (err error) {
		ids[i], err = b.startTimer(ctx, "timers", due(i))
		return err
	})
	if err == nil {
		_, err = b.restart(ctx)
	}
	if err != nil {
		return err
	}
	if late := time.Since(second); late > 0 {
		return fmt.Errorf("the server was ready with its timers only %v after they were due: try again on a quiet machine", late)
	}
	pause.For(ctx, time.Until(second))
	for running := true; running && time.Since(second) < time.Minute; {
		pause.For(ctx, 50*time.Millisecond)
		page, err := b.Runs(ctx, protocol.ListRequest{Flow: "timers", Status: protocol.Running, Limit: 1})
		if err != nil {
			return err
		}
		running = len(page.Runs) > 0
	}
	took := time.Since(second)
	if err := repeat(ctx, count, 32, func(i int) error { return b.checkTimer(ctx, ids[i], due(i)) }); err != nil {
		return err
	}
	b.judge(took <= 10*time.Second, "timers fire within 10 s", "%d timers of one second had fired %.1f s after it began, none early and none twice", count, took.Seconds())
	return nil
}

// timeToStart estimates, on the long side, how long it takes to start so many runs and then to restart.
func (b *bench) timeToStart(ctx context.Context, count int) (time.Duration, error) {
	const sample = 20
	for _, name := range []string{"timers", "sample"} {
		if err := b.deploy(ctx, "flow "+name+" timer due(at = 'input') due"); err != nil {
			return 0, err
		}
	}
	began := time.Now()
	err := repeat(ctx, count/sample, startsAtOnce, func(int) error {
		_, err := b.startTimer(ctx, "sample", began.AddDate(1, 0, 0))
		return err
	})
	return time.Since(began)*sample*3/2 + 6*time.Second, err
}

func (b *bench) startTimer(ctx context.Context, flow string, due time.Time) (protocol.RunID, error) {
	run, err := b.Start(ctx, protocol.StartRequest{Flow: flow, Input: fmt.Appendf(nil, "%q", due.Format(time.RFC3339Nano))})
	if err != nil {
		return 0, err
	}
	return run.ID, nil
}

func (b *bench) checkTimer(ctx context.Context, id protocol.RunID, due time.Time) error {
	history, err := b.History(ctx, protocol.HistoryRequest{Run: id})
	if err != nil {
		return err
	}
	var fired []time.Time
	for _, e := range history.Events {
		if e.Type == protocol.EventTaskDone {
			fired = append(fired, e.Time)
		}
	}
	if len(fired) != 1 || fired[0].Before(due) {
		return fmt.Errorf("the timer of run %s was due at %v, and fired at %v", id, due, fired)
	}
	return nil
}
