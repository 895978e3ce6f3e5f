package main

import (
	"context"
	"fmt"
	"os"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

type listCommand struct {
	Flow   string              `help:"Only runs of this flow." placeholder:"FLOW"`
	Status *protocol.RunStatus `enum:"running,compensating,stuck,completed,failed,cancelled" help:"Only runs with this status: ${enum}." placeholder:"STATUS"`
	Key    string              `short:"k" help:"Only runs with this key." placeholder:"KEY"`
	Since  cli.Instant         `help:"Only runs started at or after this: a date, a time, or an age such as 90m or 7d." placeholder:"TIME"`
	Until  cli.Instant         `help:"Only runs started before this." placeholder:"TIME"`
	Limit  uint32              `short:"n" default:"50" help:"List this many at most; 0 lists all."`
	After  string              `help:"Go on where an earlier list stopped." placeholder:"CURSOR"`
	Quiet  bool                `short:"q" help:"Print only the runs' ids."`
	remote
}

func (*listCommand) Help() string {
	return `Examples:

	segno list --flow coffee --since 2h
	segno list --status failed --limit 0 --quiet | xargs -n 1 segno retry`
}

func (c *listCommand) Run(ctx context.Context) error {
	req := protocol.ListRequest{Flow: c.Flow, Key: c.Key, Since: c.Since.Time, Until: c.Until.Time, Limit: int(c.Limit), After: c.After}
	if c.Status != nil {
		req.Status = *c.Status
	}
	page, err := cli.Runs(ctx, c.server, req)
	if err != nil {
		return err
	}
	table := render.Runs
	if c.Quiet {
		table = render.IDs
	}
	err = c.print(page, func() string { return table(page.Runs) })
	if page.Next != "" && !c.JSON {
		fmt.Fprintf(os.Stderr, "There are more: add --after=%s for the next page, or --limit 0 for all.\n", render.Word(page.Next))
	}
	return err
}
