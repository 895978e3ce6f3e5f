// Longlived checks that costs stay flat in long lists, long runs, bursts of timers and a store full of waiting runs.
// It builds and starts segno serve, checks every result, and exits with 1 if a target is missed.
//
//	go run ./longlived [--size 0.1] [--only each,steps,timers,waiting] [--db postgres://me@127.0.0.1/an_empty_database]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/protocol"
)

// bench is one server, and the verdicts on it.
type bench struct {
	*server
	size   float64
	missed []string
}

func main() {
	size := flag.Float64("size", 1, "scales the long list, the long run, the timers and the waiting runs")
	only := flag.String("only", "each,steps,timers,waiting", "the parts to run")
	db := flag.String("db", "", "an empty store; a temporary SQLite file by default")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *db, *size, strings.Split(*only, ","))
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, db string, size float64, only []string) (err error) {
	b := &bench{size: size}
	var empty float64
	parts := map[string]func(context.Context) error{
		"each": b.each, "steps": b.steps, "timers": b.timers,
		"waiting": func(ctx context.Context) error { return b.waiting(ctx, empty) },
	}
	for _, name := range only {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q: name some of each, steps, timers and waiting", name)
		}
	}
	if size <= 0 || size > 1 {
		return errors.New("--size must be above 0, and at most 1")
	}
	if b.server, err = newServer(ctx, db); err != nil {
		return err
	}
	defer b.close()
	if slices.Contains(only, "waiting") {
		if empty, err = b.stepsASecond(ctx); err != nil {
			return err
		}
	}
	for _, name := range only {
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(b.missed) > 0 {
		return fmt.Errorf("missed: %s", strings.Join(b.missed, "; "))
	}
	return nil
}

func (b *bench) scaled(full, least int) int { return max(int(float64(full)*b.size), least) }

func (b *bench) judge(met bool, target, format string, args ...any) {
	verdict := "met"
	if !met {
		verdict, b.missed = "MISSED", append(b.missed, target)
	}
	fmt.Printf("%-6s  %s (%s)\n", verdict, fmt.Sprintf(format, args...), target)
}

// repeat does something for each number below count, so many at once, until one fails.
func repeat(ctx context.Context, count, atOnce int, do func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for lane := range atOnce {
		group.Go(func() error {
			for i := lane; i < count && ctx.Err() == nil; i += atOnce {
				if err := do(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (b *bench) deploy(ctx context.Context, source string) error {
	_, err := b.Deploy(ctx, protocol.DeployRequest{Source: strings.ReplaceAll(source, "'", "`")})
	return err
}

// complete starts a run, and requires that it completes with the given output.
func (b *bench) complete(ctx context.Context, flow, input, output string) error {
	run, err := b.Start(ctx, protocol.StartRequest{Flow: flow, Input: protocol.JSON(input), Wait: protocol.MaxWait})
	if err == nil && (run.Status != protocol.Completed || string(run.Output) != output) {
		return fmt.Errorf("run %s is %s with %.80s, and should have completed with %.80s", run.ID, run.Status, run.Output, output)
	}
	return err
}
