package main

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

type linkCommand struct {
	runArgument
	ValidFor protocol.Duration `help:"How long the link is good, such as 48h; 14 days by default." placeholder:"DURATION"`
	remote
}

func (*linkCommand) Help() string {
	return `Whoever has the link can see and answer the customer's tasks of the run and its children, until it expires.

Examples:

	segno link 257
	segno link 257 --valid-for 2h --json`
}

func (c *linkCommand) Run(ctx context.Context) error {
	link, err := c.server.Link(ctx, protocol.LinkRequest{Run: c.ID, ValidFor: c.ValidFor})
	if err != nil {
		return err
	}
	return c.print(link, func() string { return link.URL + "\n" })
}
