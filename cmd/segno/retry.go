package main

import "context"

type retryCommand struct {
	runArgument
	remote
}

func (*retryCommand) Help() string {
	return `A failed run goes on at the task that failed. A stuck run tries its compensation again.

Example:

	segno retry 257`
}

func (c *retryCommand) Run(ctx context.Context) error {
	return c.report(c.server.Retry(ctx, c.ID))
}
