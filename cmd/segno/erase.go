package main

import (
	"context"
	"fmt"
	"os"

	"github.com/segno-flow/segno/internal/render"
)

type eraseCommand struct {
	runArgument
	Yes bool `short:"y" help:"Go ahead without asking."`
	remote
}

func (*eraseCommand) Help() string {
	return `The run must have ended. Its history and its child runs go with it, and a day later the files that no other run refers to.

Example:

	segno erase 257`
}

func (c *eraseCommand) Run(ctx context.Context) error {
	if !c.Yes {
		fmt.Fprintf(os.Stderr, "This would erase run %s and its child runs for good.\n", c.ID)
		if err := confirm(ctx); err != nil {
			return err
		}
	}
	erased, err := c.server.Erase(ctx, c.ID)
	if err != nil {
		return err
	}
	return c.print(erased, func() string { return "Erased " + render.Count(erased.Runs, "run") + ".\n" })
}
