package main

import (
	"context"
	"errors"
	"os"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

type startCommand struct {
	Flow     string  `arg:"" help:"The flow's name."`
	Input    *string `short:"i" help:"The run's input: JSON, @FILE, or - for standard input." placeholder:"JSON"`
	Key      string  `short:"k" help:"The same flow and key again give the same run, so the command is safe to repeat." placeholder:"KEY"`
	Priority int     `help:"Workers get the tasks of runs with a higher priority first." placeholder:"N"`
	Notify   string  `help:"A queue that gets one task each time the run ends." placeholder:"QUEUE"`
	Quiet    bool    `short:"q" help:"Print only the run's id."`
	waiting
	remote
}

func (*startCommand) Help() string {
	return `Examples:

	segno start coffee --key table-4
	segno start report --input '{"month": "2030-01"}' --wait --json`
}

func (c *startCommand) Run(ctx context.Context) error {
	input, err := cli.ReadPayload("--input", c.Input, os.Stdin)
	if err != nil {
		return err
	}
	run, err := c.server.Start(ctx, protocol.StartRequest{Flow: c.Flow, Key: c.Key, Input: input, Priority: c.Priority, Notify: c.Notify})
	if err != nil {
		return err
	}
	run, err = c.await(ctx, c.server, run)
	return errors.Join(err, c.print(run, func() string {
		if c.Quiet {
			return render.IDs([]protocol.RunSummary{run.RunSummary})
		}
		return render.Progress(run, c.shell())
	}))
}
