package main

import "context"

type skipCommand struct {
	runArgument
	Task string `arg:"" help:"The compensating task at which the run is stuck."`
	remote
}

func (*skipCommand) Help() string {
	return `What the task should have undone stays as it is, so put that right by other means.

Example:

	segno skip 257 refundPayment`
}

func (c *skipCommand) Run(ctx context.Context) error {
	return c.report(c.server.Skip(ctx, c.ID, c.Task))
}
