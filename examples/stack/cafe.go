package main

import (
	"context"
	"net/http"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/examples/cafe"
	"github.com/segno-flow/segno/startup"
	"github.com/segno-flow/segno/worker"
)

// runCounter is the bar or the till.
func runCounter(ctx context.Context) error {
	output, services := &link{service: "io"}, cafe.Services()
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		output.send("the %s does %s for run %s", os.Getenv(startup.MemberVariable), r.Header.Get("Segno-Task"), r.Header.Get("Segno-Run"))
		services.ServeHTTP(w, r)
	})
	return serve(ctx, handler, startup.Member{Subscribe: output.subscribe, Changed: output.follow})
}

// runKitchen is a worker that takes no task before all that it needs is there.
func runKitchen(ctx context.Context) error {
	server, err := client.New(client.Options{Token: os.Getenv("SEGNO_WORKER_TOKEN")})
	if err != nil {
		return err
	}
	defer server.Close()
	output := &link{service: "io"}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return startup.Run(ctx, startup.Member{
			Subscribe: output.subscribe,
			Changed:   output.follow,
			Consume: func(ctx context.Context) error {
				output.send("kitchen %s is open", os.Getenv("SEGNO_REPLICA"))
				group.Go(func() error { return cafe.Worker(server, worker.Options{}).Run(ctx) })
				return nil
			},
		})
	})
	return group.Wait()
}
