package main

import (
	"context"
	"os"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/protocol"
)

type completeCommand struct {
	runArgument
	Task     string  `arg:"" help:"The name of an open customer task."`
	Output   *string `short:"o" help:"The answer: JSON, @FILE, or - for standard input." placeholder:"JSON"`
	Revision uint32  `short:"r" help:"The task's revision, as segno show gives it; 0 until the task opens a second time." placeholder:"N"`
	Force    bool    `help:"Give the output to a system task that hangs, or at which the run has failed or is stuck."`
	remote
}

func (*completeCommand) Help() string {
	return `Examples:

	segno complete 257 orderCoffee --output '"BLACK_COFFEE"'
	segno complete 257 getSugarQuantity --revision 1 --output @sugar.json
	segno complete 257 checkPaymentStatus --force --output '{"paid": true}'`
}

func (c *completeCommand) Run(ctx context.Context) error {
	output, err := cli.ReadPayload("--output", c.Output, os.Stdin)
	if err != nil {
		return err
	}
	complete := c.server.Complete
	if c.Force {
		complete = c.server.Override
	}
	return c.report(complete(ctx, protocol.CompleteRequest{Run: c.ID, Task: c.Task, Output: output, Revision: int(c.Revision)}))
}
