package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/protocol"
)

const upgradesAtOnce = 64 // which share their commits

// Upgrade moves many runs of a flow to one version.
type Upgrade struct {
	Server interface {
		protocol.Service
		protocol.Operations
	}
	Request protocol.UpgradeRequest
	Flow    string

	Runs   []protocol.RunID // or else those that the rest select
	From   int
	Labels protocol.Labels
	Failed bool
}

// Do returns what was done, even with an error.
func (u Upgrade) Do(ctx context.Context) (*protocol.UpgradeResult, error) {
	result := &protocol.UpgradeResult{Version: u.Request.Version}
	ids, err := u.choose(ctx)
	if err != nil {
		return result, err
	}
	outcomes := make([]error, len(ids))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(upgradesAtOnce)
	for i, id := range ids {
		calls.Go(func() error {
			req := u.Request
			req.Run = id
			if _, outcomes[i] = u.Server.Upgrade(ctx, req); isAboutTheRun(outcomes[i]) {
				return nil
			}
			return outcomes[i]
		})
	}
	if err = calls.Wait(); protocol.Temporary(err) {
		err = fmt.Errorf("stopped part of the way, perhaps a little past this list; the same command does the rest: %w", err)
	}
	for i, outcome := range outcomes {
		if outcome == nil {
			result.Moved = append(result.Moved, ids[i])
		} else if isAboutTheRun(outcome) {
			result.Refused = append(result.Refused, protocol.BulkRefusal{Run: ids[i], Reason: outcome.Error()})
		}
	}
	return result, err
}

func isAboutTheRun(err error) bool {
	return errors.Is(err, protocol.Conflict) || errors.Is(err, protocol.NotFound)
}

func (u Upgrade) choose(ctx context.Context) (ids []protocol.RunID, err error) {
	for _, id := range u.Runs {
		if run, err := u.Server.Run(ctx, id, 0); err != nil {
			return nil, err
		} else if run.Flow != u.Flow {
			return nil, fmt.Errorf("run %s is of the flow %s, not %s; nothing was changed", id, run.Flow, u.Flow)
		}
	}
	if len(u.Runs) > 0 {
		return u.Runs, nil
	}
	statuses := []protocol.RunStatus{protocol.Running, protocol.Paused, protocol.Compensating, protocol.Stuck}
	if u.Failed {
		statuses = append(statuses, protocol.Failed)
	}
	for _, status := range statuses {
		req := protocol.ListRequest{Flow: u.Flow, Status: status, Labels: u.Labels, Limit: protocol.MaxPage}
		for more := true; more; more = req.After != "" {
			page, err := u.Server.Runs(ctx, req)
			if err != nil {
				return nil, err
			}
			for _, run := range page.Runs {
				if run.Version == u.From || u.From == 0 && run.Version < u.Request.Version {
					ids = append(ids, run.ID)
				}
			}
			req.After = page.Next
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil // a run may have changed its status between two lists
}

// NewerVersion returns the latest version of its flow for a run that needs repair and is behind it, or else 0. It only
// explains a run, so it is also 0 if it can't be read.
func NewerVersion(ctx context.Context, server protocol.Service, run *protocol.Run) int {
	if run.Status != protocol.Failed && run.Status != protocol.Stuck {
		return 0
	}
	latest, err := server.Flow(ctx, run.Flow, 0)
	if err != nil || latest.Version <= run.Version {
		return 0
	}
	return latest.Version
}
