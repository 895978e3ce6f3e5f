package engine

import (
	"context"
	"slices"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// indexLabels writes a run's labels if they or its status have changed.
func (c *Core) indexLabels(run *liveRun, row *store.Run) {
	if run.Labels == run.indexed && row.Status == run.listed.status {
		return
	}
	pairs := run.Labels.Pairs()
	for _, pair := range run.indexed.Pairs() {
		if !slices.Contains(pairs, pair) {
			c.batch.Unlabelled = append(c.batch.Unlabelled, store.Label{Run: run.ID, Pair: pair})
		}
	}
	for _, pair := range pairs {
		c.batch.Labelled = append(c.batch.Labelled, store.Label{Run: run.ID, Pair: pair, Flow: row.Flow, Status: row.Status, Started: row.Started})
	}
	run.indexed = run.Labels
}

func (r *Reader) addLabels(ctx context.Context, runs []protocol.RunSummary) error {
	if len(runs) == 0 {
		return nil
	}
	ids, pairs := make([]protocol.RunID, len(runs)), map[protocol.RunID][]string{}
	for i := range runs {
		ids[i] = runs[i].ID
	}
	labels, err := r.store.Labels(ctx, ids)
	for _, label := range labels {
		pairs[label.Run] = append(pairs[label.Run], label.Pair)
	}
	for i := range runs {
		runs[i].Labels = protocol.SplitLabels(pairs[runs[i].ID])
	}
	return err
}
