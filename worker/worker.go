// Package worker does the tasks of queues with Go functions. The same handlers serve an embedded engine and a
// remote server, since both are a [protocol.WorkSource].
//
// A task is delivered at least once, so a handler with effects should pass on the task's IdempotencyKey.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// Options tune a worker. The zero value is ready for use.
type Options struct {
	// Name stands for the worker in histories, and no other worker may have it. By default it is made of the
	// host's name (or SEGNO_INSTANCE), the process id and a random part, by which autoscaling knows where it runs.
	Name string
	// Concurrency is the most tasks held at once, over all of the worker's queues; 64 by default.
	Concurrency int
	// Grace is how long tasks may go on once Run's context has ended; 25 seconds by default.
	Grace time.Duration
	// Log gets panics and outages; [slog.Default] by default.
	Log *slog.Logger
}

const (
	defaultConcurrency = 64
	defaultGrace       = 25 * time.Second
)

// The reasons why a handler's context ends early, as [context.Cause] gives them.
var (
	ErrStale   = errors.New("the task was cancelled, timed out or given to another worker")
	ErrStopped = errors.New("the worker stopped before the task was done")
)

// Worker claims tasks and runs their handlers. Register those with [Handle] and [HandleTask], then call Run.
type Worker struct {
	source   protocol.WorkSource
	options  Options
	handlers map[route]handler
}

// New returns a worker with no handlers.
func New(source protocol.WorkSource, options Options) *Worker {
	options.Name = cmp.Or(options.Name, uniqueName())
	options.Concurrency = cmp.Or(options.Concurrency, defaultConcurrency)
	options.Grace = cmp.Or(options.Grace, defaultGrace)
	options.Log = cmp.Or(options.Log, slog.Default()).With("worker", options.Name)
	return &Worker{source: source, options: options, handlers: map[route]handler{}}
}

func uniqueName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%.128s-%d-%.6s", cmp.Or(os.Getenv(protocol.InstanceVariable), host, "worker"), os.Getpid(), rand.Text())
}

// Run works until ctx ends or the server asks it to drain. It then claims no more, lets the tasks that it holds
// finish, reports them and returns nil. It outlasts any outage of the server, but returns an error if the server
// refuses it, or if tasks are still unreported shortly after the grace period.
func (w *Worker) Run(ctx context.Context) error {
	if len(w.handlers) == 0 {
		return errors.New("the worker has no handlers: call worker.Handle before Run")
	}
	if w.options.Concurrency < 1 {
		return fmt.Errorf("the worker's Concurrency is %d, but must be at least 1", w.options.Concurrency)
	}
	return newShift(ctx, w.source, w.options, maps.Clone(w.handlers)).run(ctx)
}
