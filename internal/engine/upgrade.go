package engine

import (
	"cmp"
	"context"
	"math"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// UpgradeCall moves a run to another version of its flow, which it reads here, outside the writer.
func (r *Reader) UpgradeCall(ctx context.Context, req protocol.UpgradeRequest, actor string) (*RunCall, error) {
	if err := cmp.Or(checkRange("version", req.Version, 0, math.MaxInt32), checkRange("the number of tasks to skip", len(req.Skip), 0, protocol.MaxPage)); err != nil {
		return nil, err
	}
	row, err := r.store.Head(ctx, req.Run)
	if err != nil || row == nil {
		return nil, refusal(cmp.Or(err, noRun(req.Run)))
	}
	latest, err := r.store.Latest(ctx, row.Flow)
	if err != nil {
		return nil, refusal(err)
	} else if req.Version > latest {
		return nil, protocol.Errorf(protocol.NotFound, "there is no version %d of flow %s: its latest is %d", req.Version, row.Flow, latest)
	}
	req.Version = cmp.Or(req.Version, latest)
	plan, err := r.plan(ctx, row.Flow, req.Version)
	if err != nil {
		return nil, refusal(err)
	}
	for _, task := range req.Skip {
		if _, found := plan.TaskNode(task); !found {
			return nil, invalid("skip names %.100q, which is no task of version %d of flow %s", task, req.Version, row.Flow)
		}
	}
	call := commandCall(req.Run, actor, nil)
	call.replace = func(c *Core, run *liveRun) error { return c.upgrade(run, plan, req, actor) }
	return call, nil
}

func (c *Core) upgrade(run *liveRun, plan *flow.Plan, req protocol.UpgradeRequest, actor string) error {
	if run.Version == req.Version {
		return nil
	}
	turn := c.begin(run, actor)
	upgraded, err := run.Upgraded(plan, req.Version, req.Skip)
	if err != nil || req.DryRun {
		c.end(run)
		return err
	}
	turn.LeaveQueues()
	c.end(run)
	run.Run, run.duties.moved = upgraded.Run, true
	c.begin(run, actor).Arrive(upgraded)
	c.end(run)
	return nil
}

// Upgrade is part of [protocol.Operations].
func (e *Engine) Upgrade(ctx context.Context, req protocol.UpgradeRequest) (*protocol.Run, error) {
	call, err := e.UpgradeCall(ctx, req, protocol.Actor(ctx))
	if err != nil {
		return nil, err
	}
	return e.command(ctx, call, 0)
}

// viewer returns a function that shows each event of a run by the version that it happened in.
func (r *Reader) viewer(ctx context.Context, row *store.Run) func(*machine.Event) (protocol.Event, error) {
	versionAt := machine.VersionAt(row.State, row.Version)
	return func(e *machine.Event) (protocol.Event, error) {
		plan, err := r.plan(ctx, row.Flow, versionAt(e.Seq))
		if err != nil {
			return protocol.Event{}, err
		}
		return e.View(plan), nil
	}
}
