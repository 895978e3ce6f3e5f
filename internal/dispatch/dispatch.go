// Package dispatch makes the HTTP calls of sync tasks. It is a worker for each service, so leases, retries and
// timeouts are the engine's, and a slow service takes no room from another.
package dispatch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

const grace = 20 * time.Second // for the calls in flight at a stop

// Dispatcher calls the services of a server's configuration.
type Dispatcher struct{ endpoints map[string]*endpoint }

// New checks the services.
func New(services map[string]Service) (*Dispatcher, error) {
	d := &Dispatcher{endpoints: map[string]*endpoint{}}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		e, err := newEndpoint(name, services[name])
		if err != nil {
			return nil, fmt.Errorf("service %q: %w", name, err)
		}
		d.endpoints[name] = e
	}
	return d, nil
}

// Names lists the services.
func (d *Dispatcher) Names() []string { return slices.Sorted(maps.Keys(d.endpoints)) }

// Run makes calls until ctx ends, and then lets those in flight finish.
func (d *Dispatcher) Run(ctx context.Context, source protocol.WorkSource, log *slog.Logger) {
	var workers sync.WaitGroup
	for _, e := range d.endpoints {
		workers.Go(func() {
			if err := e.serve(ctx, source, log); err != nil {
				log.Error("the calls to a service ended badly", "service", e.name, "error", err)
			}
		})
	}
	workers.Wait()
}

func (e *endpoint) serve(ctx context.Context, source protocol.WorkSource, log *slog.Logger) error {
	defer e.transport.CloseIdleConnections()
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	w := worker.New(source, worker.Options{
		Name: fmt.Sprintf("segno/%s-%.6s", e.name, rand.Text()), Concurrency: e.concurrency, Grace: grace, Log: log,
	})
	worker.Handle(w, protocol.CallQueue(e.name), func(ctx context.Context, task worker.Task[protocol.JSON]) (protocol.JSON, error) {
		calling, cancel := context.WithTimeout(serving, cmp.Or(time.Duration(task.Call.Timeout), defaultTimeout))
		defer cancel()
		// Hanging up on a cancelled task's call wouldn't stop the service, and a refund could then overtake its charge.
		defer context.AfterFunc(ctx, func() {
			if !errors.Is(context.Cause(ctx), worker.ErrStale) {
				cancel()
			}
		})()
		return e.call(calling, task)
	})
	return w.Run(ctx)
}
