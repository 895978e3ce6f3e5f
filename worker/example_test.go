package worker_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/worker"
)

// A worker as a program of its own, which finds its server by SEGNO_URL and SEGNO_TOKEN.
func Example() {
	type reservation struct {
		Cents int64 `json:"cents"`
	}
	server, err := client.New(client.Options{})
	if err != nil {
		log.Panic(err)
	}
	w := worker.New(server, worker.Options{Concurrency: 16})
	worker.HandleTask(w, "ledger", "reserveFunds", func(_ context.Context, task worker.Task[reservation]) (string, error) {
		if task.Input.Cents <= 0 {
			return "", worker.Final("BAD_AMOUNT", "can't reserve %d cents", task.Input.Cents)
		}
		return "reservation-" + task.IdempotencyKey, nil
	})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := w.Run(ctx); err != nil {
		log.Print(err)
	}
}
