package segno_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

func Example() {
	folder, err := os.MkdirTemp("", "segno")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(folder)

	ctx, stop := context.WithCancel(context.Background())
	engine, err := segno.Open(ctx, filepath.Join(folder, "segno.db"), segno.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer engine.Close()
	if _, err := engine.Deploy(ctx, protocol.DeployRequest{Source: "flow hello\nworker greet(input = `input`)\ngreet"}); err != nil {
		log.Panic(err)
	}

	w := worker.New(engine, worker.Options{})
	worker.Handle(w, "greet", func(_ context.Context, task worker.Task[string]) (string, error) {
		return "Hello, " + task.Input, nil
	})
	var working sync.WaitGroup
	working.Go(func() {
		if err := w.Run(ctx); err != nil {
			log.Print(err)
		}
	})
	defer working.Wait()
	defer stop()

	run, err := engine.Start(ctx, protocol.StartRequest{Flow: "hello", Input: protocol.JSON(`"world"`), Wait: time.Minute})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(run.Status, run.Output)
	// Output: completed "Hello, world"
}
