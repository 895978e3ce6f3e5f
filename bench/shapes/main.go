// Shapes times workloads other than the standard one, embedded and over HTTP, to find slow corners.
//
//	go run ./shapes [postgres://me@127.0.0.1/an_empty_database]
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

// shape is a workload. It returns how many of its units it did, and may leave its set-up out of the time.
type shape struct {
	name string
	run  func(*trial) (units int, err error)
}

var shapes = []shape{
	{"a step of 10 in a chain", steps{tasks: 10, runs: 3000, bytes: 200}.run},
	{"a step of 100 in a chain", steps{tasks: 100, runs: 300, bytes: 200}.run},
	{"a step of 5,000 in a chain", steps{tasks: 5000, runs: 20, bytes: 200}.run},
	{"a step of 100 in parallel", steps{tasks: 100, runs: 300, bytes: 200, wide: true}.run},
	{"a step of 5,000 in parallel", steps{tasks: 5000, runs: 6, bytes: 200, wide: true}.run},
	{"a step with 100 KB", steps{tasks: 10, runs: 200, bytes: 100_000}.run},
	{"a step on a queue limited to 64", steps{tasks: 10, runs: 2000, bytes: 200, limit: 64}.run},
	{"a task of a backlog of 100,000", backlog},
	{"a page of 100 runs, after those", listing},
	{"a form, a resume or a reset", customers},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	folder, err := os.MkdirTemp("", "segno-shapes")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	db := filepath.Join(folder, "segno.db")
	if len(os.Args) > 1 {
		db = os.Args[1]
	}
	engine, err := segno.Open(context.Background(), db, segno.Options{Token: rand.Text(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer engine.Close()
	url, err := engine.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	remote, err := client.New(client.Options{URL: url, Token: engine.Token()})
	if err != nil {
		return err
	}
	fmt.Printf("%-34s %10s %10s\n", "µs for", "embedded", "HTTP")
	for i, s := range shapes {
		fmt.Printf("%-34s", s.name)
		for j, service := range []protocol.Service{engine, remote} {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
			t := &trial{ctx: ctx, Service: service, name: fmt.Sprintf("shape%d_%d", i, j), began: time.Now()}
			units, err := s.run(t)
			took := time.Since(t.began)
			if cancel(); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			fmt.Printf(" %10.0f", float64(took.Microseconds())/float64(units))
		}
		fmt.Println()
	}
	return nil
}

type trial struct {
	protocol.Service
	ctx   context.Context
	name  string // of its flow and its queue
	began time.Time
}

func (t *trial) deploy(source string) error {
	_, err := t.Deploy(t.ctx, protocol.DeployRequest{Source: "flow " + t.name + "\n" + source})
	t.began = time.Now()
	return err
}

func (t *trial) work(bytes int) {
	output := protocol.JSON(`"` + strings.Repeat("x", bytes) + `"`)
	w := worker.New(t, worker.Options{Concurrency: 256, Log: slog.New(slog.DiscardHandler)})
	worker.Handle(w, t.name, func(context.Context, worker.Task[protocol.JSON]) (protocol.JSON, error) { return output, nil })
	go w.Run(t.ctx) //nolint:errcheck // if it fails, the runs never finish
}

// repeat does something so many times, 256 at once.
func repeat(times int, do func() error) error {
	var group errgroup.Group
	group.SetLimit(256)
	for range times {
		group.Go(do)
	}
	return group.Wait()
}

func completed(run *protocol.Run, err error) error {
	if err == nil && run.Status != protocol.Completed {
		return fmt.Errorf("run %s is %s", run.ID, run.Status)
	}
	return err
}

type steps struct {
	tasks, runs, bytes, limit int
	wide                      bool
}

func (s steps) run(t *trial) (int, error) {
	var declarations strings.Builder
	names := make([]string, s.tasks)
	for i := range names {
		names[i] = fmt.Sprint("t", i)
		fmt.Fprintf(&declarations, "worker %s(queue = %q)\n", names[i], t.name)
	}
	chain := "skip.next(" + strings.Join(names, ").next(") + ")"
	if s.wide {
		chain = "parallel(" + strings.Join(names, ", ") + ")"
	}
	if _, err := t.SetQueue(t.ctx, protocol.QueueChange{Queue: t.name, Limit: &s.limit}); err != nil {
		return 0, err
	}
	if err := t.deploy(declarations.String() + chain); err != nil {
		return 0, err
	}
	t.work(s.bytes)
	return s.tasks * s.runs, repeat(s.runs, func() error {
		return completed(t.Start(t.ctx, protocol.StartRequest{Flow: t.name, Wait: protocol.MaxWait}))
	})
}

func backlog(t *trial) (int, error) {
	const runs = 100_000
	if err := t.deploy(fmt.Sprintf("worker a(queue = %q)\na", t.name)); err != nil {
		return 0, err
	}
	start := protocol.StartRequest{Flow: t.name, Input: protocol.JSON(`"` + strings.Repeat("x", 200) + `"`)}
	if err := repeat(runs, func() error { _, err := t.Start(t.ctx, start); return err }); err != nil {
		return 0, err
	}
	t.began = time.Now()
	t.work(200)
	for ; ; time.Sleep(10 * time.Millisecond) {
		left, err := t.Runs(t.ctx, protocol.ListRequest{Flow: t.name, Status: protocol.Running, Limit: 1})
		if err != nil || len(left.Runs) == 0 {
			return runs, err
		}
	}
}

func listing(t *trial) (int, error) {
	const pages = 300
	var req protocol.ListRequest
	for range pages {
		page, err := t.Runs(t.ctx, req)
		if err != nil {
			return 0, err
		}
		req.After = page.Next
	}
	return pages, nil
}

func customers(t *trial) (int, error) {
	const runs, commands = 3000, 6
	err := t.deploy(`customer login(onResume = rerun)
		customer choose(form = {size: [SMALL, LARGE], count: integer(min = 1)})
		customer confirm(input = ` + "`{total: choose.count * 2.50}`" + `)
		login.next(choose).next(confirm)
		configureResetTasks(fromTask = confirm, toTask = choose)`)
	if err != nil {
		return 0, err
	}
	choice := protocol.JSON(`{"size": "SMALL", "count": 2}`)
	return runs * (1 + commands), repeat(runs, func() error {
		run, err := t.Start(t.ctx, protocol.StartRequest{Flow: t.name})
		complete := func(task string, revision int, output protocol.JSON) func() (*protocol.Run, error) {
			return func() (*protocol.Run, error) {
				return t.Complete(t.ctx, protocol.CompleteRequest{Run: run.ID, Task: task, Revision: revision, Output: output})
			}
		}
		for _, command := range [commands]func() (*protocol.Run, error){
			complete("login", 0, nil), complete("choose", 0, choice),
			func() (*protocol.Run, error) { return t.Resume(t.ctx, run.ID) }, complete("login", 1, nil),
			func() (*protocol.Run, error) {
				return t.Reset(t.ctx, protocol.ResetRequest{Run: run.ID, To: "choose", Output: choice})
			},
			complete("confirm", 1, nil),
		} {
			if err == nil {
				run, err = command()
			}
		}
		return completed(run, err)
	})
}
