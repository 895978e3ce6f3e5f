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
	remote
}

func (*completeCommand) Help() string {
	return `Examples:

	segno complete 257 orderCoffee --output '"BLACK_COFFEE"'
	segno complete 257 getSugarQuantity --revision 1 --output @sugar.json`
}

func (c *completeCommand) Run(ctx context.Context) error {
	output, err := cli.ReadPayload("--output", c.Output, os.Stdin)
	if err != nil {
		return err
	}
	return c.report(c.server.Complete(ctx, protocol.CompleteRequest{Run: c.ID, Task: c.Task, Output: output, Revision: int(c.Revision)}))
}
