package main

import "context"

type resumeCommand struct {
	runArgument
	remote
}

func (*resumeCommand) Help() string {
	return `The done tasks with onResume = rerun run again, unless the run has crossed a checkpoint after them.

Example:

	segno resume 257`
}

func (c *resumeCommand) Run(ctx context.Context) error {
	return c.report(c.server.Resume(ctx, c.ID))
}
