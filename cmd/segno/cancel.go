package main

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

type cancelCommand struct{ targets }

func (*cancelCommand) Help() string {
	return `Open tasks are abandoned, and those that may have taken effect are compensated.

Examples:

	segno cancel 257
	segno cancel --all --flow coffee --until 7d`
}

func (c *cancelCommand) Run(ctx context.Context) error {
	return c.do(ctx, protocol.BulkCancel, c.server.Cancel)
}
