package main

import (
	"context"
	"errors"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/family"
	"github.com/segno-flow/segno/internal/render"
)

type showCommand struct {
	runArgument
	waiting
	remote
}

func (*showCommand) Help() string {
	return `Long payloads are cut short; --json has them whole.

Examples:

	segno show 257
	segno show 257 --timeout 1m --json`
}

func (c *showCommand) Run(ctx context.Context) error {
	run, err := c.server.Run(ctx, c.ID, 0)
	if err != nil {
		return err
	}
	run, err = c.await(ctx, c.server, run)
	return errors.Join(err, c.print(run, func() string {
		return render.Run(run, c.shell()) + render.Obstacles(cli.QueuesOf(ctx, c.server, run), c.shell()) +
			render.HaltedChildren(family.Halted(ctx, c.server, run), c.shell()) +
			render.NewerVersion(run, cli.NewerVersion(ctx, c.server, run), c.shell())
	}))
}
