package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// changesAtOnce is how many runs of a bulk change may share a commit.
const changesAtOnce = 128

// Commander gives commands to runs, wherever they are.
type Commander interface {
	Cancel(context.Context, protocol.RunID) (*protocol.Run, error)
	Retry(context.Context, protocol.RunID) (*protocol.Run, error)
	Pause(context.Context, protocol.RunID) (*protocol.Run, error)
	Continue(context.Context, protocol.RunID) (*protocol.Run, error)
}

var bulkActions = map[protocol.BulkAction]struct {
	statuses []protocol.RunStatus
	command  func(Commander, context.Context, protocol.RunID) (*protocol.Run, error)
}{
	protocol.BulkCancel:   {[]protocol.RunStatus{protocol.Running, protocol.Paused}, Commander.Cancel},
	protocol.BulkRetry:    {[]protocol.RunStatus{protocol.Failed, protocol.Stuck}, Commander.Retry},
	protocol.BulkPause:    {[]protocol.RunStatus{protocol.Running, protocol.Compensating}, Commander.Pause},
	protocol.BulkContinue: {[]protocol.RunStatus{protocol.Paused}, Commander.Continue},
}

func bulkFilter(req protocol.BulkRequest) (store.Filter, error) {
	action, known := bulkActions[req.Do]
	if !known {
		return store.Filter{}, invalid("do is %.40q, but must be cancel, retry, pause or continue", req.Do)
	}
	filter, err := filterOf(protocol.ListRequest{
		Flow: req.Flow, Status: req.Status, Key: req.Key, Labels: req.Labels, Since: req.Since, Until: req.Until, After: req.After,
	})
	// To cancel a child would fail its parent's task, and only its parent can retry it.
	filter.NoChildren = req.Do == protocol.BulkCancel || req.Do == protocol.BulkRetry
	if req.Status == "" {
		filter.Statuses = action.statuses
	} else if err == nil && !slices.Contains(action.statuses, req.Status) {
		err = invalid("status is %s, but %s is for runs that are one of %v", req.Status, req.Do, action.statuses)
	}
	return filter, err
}

// CountRuns is part of [protocol.Operations].
func (r *Reader) CountRuns(ctx context.Context, req protocol.BulkRequest) (*protocol.BulkCount, error) {
	filter, err := bulkFilter(req)
	if err != nil {
		return nil, err
	}
	filter.Limit = 1
	newest, err := r.store.List(ctx, filter)
	if err != nil {
		return nil, refusal(err)
	}
	if len(newest) == 0 {
		return &protocol.BulkCount{}, nil
	}
	filter.Before = store.Cursor{Started: newest[0].Started, ID: newest[0].ID + 1}
	runs, err := r.store.Count(ctx, filter)
	if err != nil {
		return nil, refusal(err)
	}
	return &protocol.BulkCount{Runs: runs, Next: fmt.Sprintf(cursorFormat, filter.Before.Started, int64(filter.Before.ID))}, nil
}

// ChangeRuns is part of [protocol.Operations].
func (e *Engine) ChangeRuns(ctx context.Context, req protocol.BulkRequest) (*protocol.BulkResult, error) {
	return e.ChangeRunsThrough(ctx, e, req)
}

// ChangeRunsThrough makes one page of a bulk change.
func (r *Reader) ChangeRunsThrough(ctx context.Context, through Commander, req protocol.BulkRequest) (*protocol.BulkResult, error) {
	filter, err := bulkFilter(req)
	if err != nil {
		return nil, err
	}
	if req.After == "" {
		return nil, invalid("after is missing: count the runs first, and pass the next of that count")
	}
	filter.Limit = protocol.MaxPage
	runs, err := r.store.List(ctx, filter)
	if err != nil {
		return nil, refusal(err)
	}
	refusals := make([]error, len(runs))
	commands, ctx := errgroup.WithContext(ctx)
	commands.SetLimit(changesAtOnce)
	for i, run := range runs {
		commands.Go(func() error {
			_, err := bulkActions[req.Do].command(through, ctx, run.ID)
			if refusals[i] = err; protocol.Temporary(err) && !errors.Is(err, protocol.Internal) { // that is one run's damage
				return err
			}
			return nil
		})
	}
	if err := commands.Wait(); err != nil {
		return nil, err
	}
	result := &protocol.BulkResult{}
	for i, run := range runs {
		if refusals[i] == nil {
			result.Changed++
		} else {
			result.Refused = append(result.Refused, protocol.BulkRefusal{Run: run.ID, Reason: refusals[i].Error()})
		}
		if i+1 == filter.Limit {
			result.Next = fmt.Sprintf(cursorFormat, run.Started, int64(run.ID))
		}
	}
	return result, nil
}
