package main

import (
	"context"
	"fmt"
	"os"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/render"
)

type listCommand struct {
	runFilter
	Limit uint32 `short:"n" default:"50" help:"List this many at most; 0 lists all."`
	After string `help:"Go on where an earlier list stopped." placeholder:"CURSOR"`
	Quiet bool   `short:"q" help:"Print only the runs' ids."`
	remote
}

func (*listCommand) Help() string {
	return `Examples:

	segno list --flow coffee --since 2h
	segno list --status failed --label tier=gold --limit 0 --quiet`
}

func (c *listCommand) Run(ctx context.Context) error {
	req, err := c.request()
	if err != nil {
		return err
	}
	req.Limit, req.After = int(c.Limit), c.After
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
