package main

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

type pauseCommand struct{ targets }

func (*pauseCommand) Help() string {
	return `No task is handed out or opened, and timeouts stand still. Results and answers that come meanwhile are kept.

Examples:

	segno pause 257
	segno pause --all --flow loan --label bank=north`
}

func (c *pauseCommand) Run(ctx context.Context) error {
	return c.do(ctx, protocol.BulkPause, c.server.Pause)
}
