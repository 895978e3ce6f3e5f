package main

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/segno-flow/segno/worker"
)

// work serves the queue count, whose tasks add one to their input, until it is stopped.
func (b *bench) work(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	w := worker.New(b.Client, worker.Options{Concurrency: 256, Log: slog.New(slog.DiscardHandler)})
	worker.Handle(w, "count", func(_ context.Context, task worker.Task[int]) (int, error) { return task.Input + 1, nil })
	var running sync.WaitGroup
	running.Go(func() { _ = w.Run(ctx) }) // if it fails, no run completes
	return func() {
		cancel()
		running.Wait()
	}
}

// compare does the same amount of work in small runs and in large ones.
func (b *bench) compare(ctx context.Context, unit string, small, large, atOnce int, prepare func(size int) (func() error, error)) error {
	defer b.work(ctx)()
	var cost [2]float64
	for i, size := range []int{small, large} {
		one, err := prepare(size)
		if err != nil {
			return err
		}
		runs, began := atOnce*large/size, time.Now()
		if err := repeat(ctx, runs, atOnce, func(int) error { return one() }); err != nil {
			return err
		}
		cost[i] = float64(time.Since(began).Microseconds()) / float64(runs*size)
	}
	b.judge(cost[1] <= 2*cost[0], unit+" costs at most twice as much", "%s takes %.0f µs among %d, and %.0f µs among %d: %.2f times",
		unit, cost[0], small, cost[1], large, cost[1]/cost[0])
	return nil
}

func numbers(from, count int) string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = strconv.Itoa(from + i)
	}
	return "[" + strings.Join(texts, ",") + "]"
}

// each has every item read the value that holds the list, which must not be decoded anew for each.
func (b *bench) each(ctx context.Context) error {
	err := b.deploy(ctx, "flow each worker count(each = 'input.items', limit = 500, input = 'item + input.offset') count")
	return b.compare(ctx, "an item", 1000, b.scaled(100_000, 1000), 1, func(size int) (func() error, error) {
		input, output := `{"items":`+numbers(0, size)+`,"offset":5}`, numbers(6, size)
		return func() error { return b.complete(ctx, "each", input, output) }, err
	})
}

// chain deploys a flow whose steps count up from its input, and returns what does one run of it.
func (b *bench) chain(ctx context.Context, steps int) (func() error, error) {
	name := fmt.Sprint("chain", steps)
	var tasks, chain strings.Builder
	for i, before := 0, "input"; i < steps; i++ {
		fmt.Fprintf(&tasks, "worker t%d(queue = count, input = '%s')\n", i, before)
		before = fmt.Sprint("t", i)
		fmt.Fprintf(&chain, ".next(%s)", before)
	}
	one := func() error { return b.complete(ctx, name, "0", strconv.Itoa(steps)) }
	return one, b.deploy(ctx, "flow "+name+"\n"+tasks.String()+"skip"+chain.String())
}

func (b *bench) steps(ctx context.Context) error {
	return b.compare(ctx, "a step", 100, b.scaled(10_000, 100), 8, func(size int) (func() error, error) { return b.chain(ctx, size) })
}
