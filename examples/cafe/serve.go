package cafe

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

// Serve runs the services on a listener, and the worker against a source of tasks, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, source protocol.WorkSource) error {
	services := &http.Server{Handler: Services(), ReadHeaderTimeout: 10 * time.Second}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := services.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		defer services.Close() // Segno repeats a call that this cuts off
		return Worker(source, worker.Options{}).Run(ctx)
	})
	return group.Wait()
}
