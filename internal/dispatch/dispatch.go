// Package dispatch makes tasks' HTTP calls and publishes their messages. It is a worker for each service and one for
// the broker, so leases, retries and timeouts are the engine's, and a slow service takes no room from another.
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
type Dispatcher struct {
	endpoints map[string]*endpoint
	callbacks callbacks
}

// New checks the services. Callbacks go to publicURL, if there is one.
func New(services map[string]Service, publicURL string) (*Dispatcher, error) {
	d := &Dispatcher{endpoints: map[string]*endpoint{}, callbacks: callbacks{known: make(chan struct{})}}
	if publicURL != "" {
		if err := checkPublicURL(publicURL); err != nil {
			return nil, err
		}
		d.callbacks.offer(publicURL)
	}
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

// Run makes calls until ctx ends, and then lets those in flight finish. The broker may be nil.
func (d *Dispatcher) Run(ctx context.Context, source protocol.WorkSource, broker protocol.BrokerConnection, log *slog.Logger) {
	var workers sync.WaitGroup
	for _, e := range d.endpoints {
		workers.Go(func() {
			e.serve(ctx, source, log, func(calling context.Context, t task) (protocol.JSON, error) {
				return e.attempt(calling, t, &d.callbacks, ctx.Done())
			})
		})
	}
	if broker != nil {
		workers.Go(func() { broker.Receive(ctx, replyTaker(source)) })
		workers.Go(func() {
			if err := publishAll(ctx, broker, source, log); err != nil {
				log.Error("publishing ended badly", "error", err)
			}
		})
	}
	workers.Wait()
}

func newWorker(source protocol.WorkSource, name string, concurrency int, log *slog.Logger) *worker.Worker {
	return worker.New(ownSource{source}, worker.Options{
		Name: fmt.Sprintf("segno/%s-%.6s", name, rand.Text()), Concurrency: concurrency, Grace: grace, Log: log,
	})
}

func (e *endpoint) serve(ctx context.Context, source protocol.WorkSource, log *slog.Logger, attempt func(context.Context, task) (protocol.JSON, error)) {
	defer e.transport.CloseIdleConnections()
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	w := newWorker(source, e.name, e.concurrency, log)
	worker.Handle(w, protocol.CallQueue(e.name), func(ctx context.Context, task worker.Task[protocol.JSON]) (protocol.JSON, error) {
		calling, cancel := context.WithTimeout(serving, cmp.Or(time.Duration(task.Call.Timeout), defaultTimeout))
		defer cancel()
		// Hanging up on a cancelled task's call wouldn't stop the service, and a refund could then overtake its charge.
		defer context.AfterFunc(ctx, func() {
			if !errors.Is(context.Cause(ctx), worker.ErrStale) {
				cancel()
			}
		})()
		return attempt(calling, task)
	})
	if err := w.Run(ctx); err != nil {
		log.Error("the calls to a service ended badly", "service", e.name, "error", err)
	}
}

func (e *endpoint) attempt(ctx context.Context, t task, back *callbacks, stopping <-chan struct{}) (protocol.JSON, error) {
	if t.Call.Async {
		return e.callAsync(ctx, t, back, stopping)
	}
	return e.call(ctx, t, "")
}
