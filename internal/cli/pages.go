package cli

import (
	"cmp"
	"context"
	"math"

	"github.com/segno-flow/segno/protocol"
)

// Runs lists up to req.Limit runs, or all if that is 0, over as many pages as it takes.
func Runs(ctx context.Context, from protocol.Service, req protocol.ListRequest) (*protocol.RunPage, error) {
	all, limit := &protocol.RunPage{}, cmp.Or(req.Limit, math.MaxInt)
	for {
		req.Limit = min(limit-len(all.Runs), protocol.MaxPage)
		page, err := from.Runs(ctx, req)
		if err != nil {
			return nil, err
		}
		all.Runs, all.Next, req.After = append(all.Runs, page.Runs...), page.Next, page.Next
		if page.Next == "" || len(all.Runs) >= limit {
			return all, nil
		}
	}
}

// History lists up to req.Limit events, or all if that is 0, over as many pages as it takes.
func History(ctx context.Context, from protocol.Service, req protocol.HistoryRequest) (*protocol.History, error) {
	all, limit := &protocol.History{}, cmp.Or(req.Limit, math.MaxInt)
	for {
		req.Limit = min(limit-len(all.Events), protocol.MaxPage)
		page, err := from.History(ctx, req)
		if err != nil {
			return nil, err
		}
		all.Events, all.Next, req.After = append(all.Events, page.Events...), page.Next, page.Next
		if page.Next == 0 || len(all.Events) >= limit {
			return all, nil
		}
	}
}
