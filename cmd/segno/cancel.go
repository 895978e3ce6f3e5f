package main

import "context"

type cancelCommand struct {
	runArgument
	remote
}

func (*cancelCommand) Help() string {
	return `Open tasks are abandoned, and those that may have taken effect are compensated.

Example:

	segno cancel 257`
}

func (c *cancelCommand) Run(ctx context.Context) error {
	return c.report(c.server.Cancel(ctx, c.ID))
}
