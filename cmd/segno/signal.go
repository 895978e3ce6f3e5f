package main

import (
	"context"
	"os"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/protocol"
)

type signalCommand struct {
	runArgument
	Task    string  `arg:"" help:"The name of a signal task."`
	Output  *string `short:"o" help:"What happened: JSON, @FILE, or - for standard input." placeholder:"JSON"`
	EventID string  `name:"id" help:"Names the event, so that sending it again does nothing." placeholder:"ID"`
	remote
}

func (*signalCommand) Help() string {
	return `A signal that comes before its task has opened is kept until then.

Examples:

	segno signal 257 paid
	segno signal 257 paid --id evt_1042 --output '{"amount": 40}'`
}

func (c *signalCommand) Run(ctx context.Context) error {
	output, err := cli.ReadPayload("--output", c.Output, os.Stdin)
	if err != nil {
		return err
	}
	return c.report(c.server.Signal(ctx, protocol.SignalRequest{Run: c.ID, Task: c.Task, Output: output, ID: c.EventID}))
}
