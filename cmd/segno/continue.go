package main

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

type continueCommand struct{ targets }

func (*continueCommand) Help() string {
	return `Examples:

	segno continue 257
	segno continue --all --flow loan`
}

func (c *continueCommand) Run(ctx context.Context) error {
	return c.do(ctx, protocol.BulkContinue, c.server.Continue)
}
