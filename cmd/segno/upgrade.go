package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

type upgradeCommand struct {
	Flow   string           `arg:"" help:"The flow whose runs are to move."`
	Runs   []protocol.RunID `arg:"" optional:"" name:"run" help:"Only these runs, of any version and status."`
	To     int              `placeholder:"VERSION" help:"The version to move to (default: the latest)."`
	From   int              `placeholder:"VERSION" help:"Only runs of this version (default: of all earlier ones)."`
	Label  []string         `short:"l" sep:"none" placeholder:"NAME=VALUE" help:"Only runs with this label."`
	Failed bool             `help:"Failed runs too, so that a retry goes on in the new version."`
	Skip   []string         `placeholder:"TASK" help:"A new task that runs go on without, if they are already past it."`
	DryRun bool             `help:"Change nothing: list which runs can move, and why the others can't."`
	remote
}

func (*upgradeCommand) Help() string {
	return `Tasks are matched by name, and keep their state. A run moves whole or not at all. The exit status is 1 if
some run can't move.

Example:

	segno deploy loan.flow
	segno upgrade loan --dry-run
	segno upgrade loan`
}

func (c *upgradeCommand) Run(ctx context.Context) error {
	labels, err := labelFlags(c.Label)
	if err != nil {
		return err
	} else if len(c.Runs) > 0 && (c.From != 0 || c.Failed || len(labels) > 0) {
		return usageError{errors.New("--from, --label and --failed choose among all runs, so they don't go with named runs")}
	}
	target, err := c.server.Flow(ctx, c.Flow, c.To)
	if err != nil {
		return err
	}
	upgrade := cli.Upgrade{
		Server: c.server, Flow: c.Flow, Runs: c.Runs, From: c.From, Labels: labels, Failed: c.Failed,
		Request: protocol.UpgradeRequest{Version: target.Version, Skip: c.Skip, DryRun: c.DryRun},
	}
	result, err := upgrade.Do(ctx)
	if err == nil && len(result.Refused) > 0 {
		err = fmt.Errorf("%s can't move", render.Count(len(result.Refused), "run"))
	}
	if c.DryRun {
		fmt.Fprintln(os.Stderr, "This is a dry run: nothing is changed.")
	}
	return errors.Join(err, c.print(result, func() string { return render.Upgrade(result, c.DryRun) }))
}
