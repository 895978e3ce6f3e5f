package main

import (
	"context"
	"fmt"
	"os"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/protocol"
)

type resetCommand struct {
	runArgument
	Task     string  `arg:"" help:"The task to go back to."`
	Output   *string `short:"o" help:"Complete it at once with this answer: JSON, @FILE, or - for standard input." placeholder:"JSON"`
	Revision uint32  `short:"r" help:"The task's revision, as segno show gives it; 0 until the task opens a second time." placeholder:"N"`
	Force    bool    `help:"Go back although no rule of the flow allows it. The history records this."`
	remote
}

func (*resetCommand) Help() string {
	return `The task and all that came after it are undone, and the task opens again.

Example:

	segno reset 257 getSugarQuantity --output '{"spoons": 1}'`
}

func (c *resetCommand) Run(ctx context.Context) error {
	output, err := cli.ReadPayload("--output", c.Output, os.Stdin)
	if err != nil {
		return err
	}
	run, err := c.server.Reset(ctx, protocol.ResetRequest{Run: c.ID, To: c.Task, Output: output, Revision: int(c.Revision), Force: c.Force})
	if err != nil {
		return fmt.Errorf("%w%s", err, c.shell().Allowed(c.ID, err))
	}
	return c.report(run, nil)
}
