package main

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

type linkCommand struct {
	runArgument
	ValidFor protocol.Duration `help:"How long the link is good, such as 48h; 14 days by default." placeholder:"DURATION" xor:"revoke"`
	Revoke   bool              `help:"Make no link, but end all that were made for the run's journey so far." xor:"revoke"`
	remote
}

func (*linkCommand) Help() string {
	return `Whoever has the link can see and answer the customer's tasks of the run and its children, until it expires
or is revoked.

Examples:

	segno link 257
	segno link 257 --valid-for 2h --json
	segno link 257 --revoke`
}

func (c *linkCommand) Run(ctx context.Context) error {
	if c.Revoke {
		if err := c.server.RevokeLinks(ctx, c.ID); err != nil {
			return err
		}
		return c.print(struct{}{}, func() string { return "revoked all links to the journey of run " + c.ID.String() + "\n" })
	}
	link, err := c.server.Link(ctx, protocol.LinkRequest{Run: c.ID, ValidFor: c.ValidFor})
	if err != nil {
		return err
	}
	return c.print(link, func() string { return link.URL + "\n" })
}
