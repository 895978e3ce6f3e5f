package main

import (
	"context"
	"fmt"
	"os"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

type historyCommand struct {
	runArgument
	After uint32 `help:"Only the events after the one with this number." placeholder:"SEQ"`
	Limit uint32 `short:"n" help:"List this many at most, not all." placeholder:"N"`
	remote
}

func (*historyCommand) Help() string {
	return `Long payloads are cut short; --json has them whole.

Example:

	segno history 257 --after 20`
}

func (c *historyCommand) Run(ctx context.Context) error {
	history, err := cli.History(ctx, c.server, protocol.HistoryRequest{Run: c.ID, After: int(c.After), Limit: int(c.Limit)})
	if err != nil {
		return err
	}
	err = c.print(history, func() string { return render.Events(history.Events) })
	if history.Next != 0 && !c.JSON {
		fmt.Fprintf(os.Stderr, "There are more: add --after=%d for the next page.\n", history.Next)
	}
	return err
}
