package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

// targets is the argument and the flags of each command that acts on one run, or on all that match a filter.
type targets struct {
	ID     protocol.RunID `arg:"" optional:"" name:"run" help:"The run's id."`
	All    bool           `help:"In place of one run, all that match the filters. Their count is shown first."`
	Filter runFilter      `embed:""`
	Yes    bool           `short:"y" xor:"asking" help:"With --all: go ahead without asking."`
	DryRun bool           `xor:"asking" help:"With --all: only count."`
	remote
}

func (t *targets) do(ctx context.Context, action protocol.BulkAction, one func(context.Context, protocol.RunID) (*protocol.Run, error)) error {
	switch {
	case t.All == (t.ID != 0):
		return usageError{errors.New("name one run, or give --all with filters such as --flow")}
	case !t.All && (t.DryRun || !reflect.ValueOf(t.Filter).IsZero()):
		return usageError{errors.New("filters and --dry-run go with --all, not with one run")}
	case !t.All:
		return t.report(one(ctx, t.ID))
	}
	f, err := t.Filter.request()
	if err != nil {
		return err
	}
	req := protocol.BulkRequest{Do: action, Flow: f.Flow, Status: f.Status, Key: f.Key, Labels: f.Labels, Since: f.Since, Until: f.Until}
	count, err := t.server.CountRuns(ctx, req)
	if err != nil {
		return err
	}
	plan := fmt.Sprintf("This would %s %s.\n", action, render.Count(count.Runs, "run"))
	if t.DryRun {
		return t.print(count, func() string { return plan })
	}
	fmt.Fprint(os.Stderr, plan)
	if count.Runs > 0 && !t.Yes {
		if err := confirm(ctx); err != nil {
			return err
		}
	}
	req.After = count.Next
	result, err := cli.ChangeRuns(ctx, t.server, req)
	if err == nil && len(result.Refused) > 0 {
		err = fmt.Errorf("could not %s %s", action, render.Count(len(result.Refused), "run"))
	}
	return errors.Join(err, t.print(result, func() string { return render.Bulk(result) }))
}
