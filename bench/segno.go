package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

// What all arrangements of Segno share: the flow, the worker and a run.

const segnoName = "bench" // of the flow and of its queue

func segnoFlow() protocol.DeployRequest {
	var tasks, chain strings.Builder
	for i := 1; i <= stepsInRun; i++ {
		fmt.Fprintf(&tasks, "worker step%d(queue = %q)\n", i, segnoName)
		if i > 1 {
			fmt.Fprintf(&chain, ".next(step%d)", i)
		}
	}
	return protocol.DeployRequest{Source: fmt.Sprintf("flow %s\n%sstep1%s\n", segnoName, &tasks, &chain)}
}

func (t trial) segnoDatabase() string {
	return cmp.Or(t.Database, filepath.Join(t.storeDir(), "segno.db"))
}

func segnoWork(ctx context.Context, source protocol.WorkSource, concurrency int) error {
	w := worker.New(source, worker.Options{Concurrency: concurrency, Log: warnings()})
	worker.Handle(w, segnoName, segnoStep)
	return w.Run(ctx)
}

// segnoStep gets a task's default input: the run's own and, after the first step, the output of the step before.
func segnoStep(_ context.Context, task worker.Task[map[string]payload]) (payload, error) {
	var latest payload
	for _, p := range task.Input {
		if p.Step >= latest.Step {
			latest = p
		}
	}
	return latest.next(), nil
}

func segnoRun(ctx context.Context, service protocol.Service, input payload) (output payload, err error) {
	text, err := json.Marshal(input)
	if err != nil {
		return output, err
	}
	run, err := service.Start(ctx, protocol.StartRequest{Flow: segnoName, Input: text, Wait: drainLimit})
	if err != nil {
		return output, err
	}
	if run.Error != nil {
		return output, fmt.Errorf("the run with id %v is %s: %w", run.ID, run.Status, run.Error)
	}
	if run.Status != protocol.Completed {
		return output, fmt.Errorf("the run with id %v is %s, not completed", run.ID, run.Status)
	}
	err = json.Unmarshal(run.Output, &output)
	return output, err
}
