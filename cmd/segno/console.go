package main

import (
	"context"

	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

type consoleCommand struct {
	Expires protocol.Duration `placeholder:"5m" help:"How long the link waits to be used, at most 12h."`
	remote
}

func (*consoleCommand) Help() string {
	return `The link works once, and gives the browser the role of your token.

Example:

	segno console`
}

func (c *consoleCommand) Run(ctx context.Context) error {
	link, err := c.server.LoginLink(ctx, protocol.LoginLinkRequest{ExpiresIn: c.Expires})
	if err != nil {
		return err
	}
	return c.print(link, func() string { return render.Line(link.URL) + "\n" })
}
