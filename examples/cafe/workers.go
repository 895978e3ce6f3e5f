package cafe

import (
	"context"
	"time"

	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

const (
	boilingTime   = 1500 * time.Millisecond
	reheatingTime = 800 * time.Millisecond
	bankTime      = 200 * time.Millisecond
)

// Worker returns the worker of the stove and the bank, for an embedded engine or the client of a remote server.
func Worker(source protocol.WorkSource, options worker.Options) *worker.Worker {
	w := worker.New(source, options)
	worker.Handle(w, "stove", boil)
	worker.Handle(w, "bank", checkPayment)
	return w
}

type pot struct {
	Liquid string `json:"liquid"`
}

func boil(ctx context.Context, task worker.Task[pot]) (Report, error) {
	if task.Reason == protocol.ReasonResume {
		return Report{"reheated the " + task.Input.Liquid}, take(ctx, reheatingTime)
	}
	return Report{"boiled the " + task.Input.Liquid}, take(ctx, boilingTime)
}

type confirmation struct {
	bill
	Report
}

func checkPayment(ctx context.Context, task worker.Task[bill]) (confirmation, error) {
	says := "the bank confirms " + task.Input.Amount.String()
	return confirmation{task.Input, Report{says}}, take(ctx, bankTime)
}

// take stands for slow work, which stops when its result is no longer wanted.
func take(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
