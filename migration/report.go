package migration

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/migration/amount"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/internal/database"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/target"
	"github.com/segno-flow/segno/migration/workdb"
)

// Report returns the audit. If there is a target, it is read back now; else the last run's figures stand for it.
// A source's file that is still there, and no longer has its checksum, is a finding.
func (m *Migration) Report(ctx context.Context) (*audit.Report, error) {
	j, err := m.open(ctx, false)
	if err != nil {
		return nil, err
	}
	defer j.close()
	if m.hasTarget() {
		if err := j.connect(ctx, false); err != nil {
			return nil, err
		}
		j.state.Target = database.Shown(m.options.Target)
		if j.state.After, j.state.ReadBack, err = j.contents(ctx); err != nil {
			return nil, err
		}
	}
	report, err := j.report(ctx)
	if err != nil {
		return nil, err
	}
	if difference := j.checkInputs(ctx); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if difference != nil {
		report.Findings, report.OK = append(report.Findings, difference.Error()), false
	}
	return report, nil
}

// readBack is the audit's task.
func (j *job) readBack(ctx context.Context) (err error) {
	if j.state.After, j.state.ReadBack, err = j.contents(ctx); err != nil {
		return err
	}
	return j.saveState(ctx, workdb.Change{})
}

func (j *job) contents(ctx context.Context) (now contents, at time.Time, err error) {
	if err := j.measure(ctx, &now); err != nil {
		return now, at, fmt.Errorf("reading the target back: %w", err)
	}
	return now, time.Now().UTC(), nil
}

// measure adds the tables that the plan writes or an earlier one wrote, and that the contents lack.
func (j *job) measure(ctx context.Context, into *contents) error {
	if into.Rows == nil {
		*into = contents{map[string]int64{}, map[string]amount.Sum{}}
	}
	tables := slices.AppendSeq(j.plan.Tables(), maps.Keys(j.state.Before.Rows))
	slices.Sort(tables)
	tables = slices.DeleteFunc(slices.Compact(tables), func(table string) bool { _, known := into.Rows[table]; return known })
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(j.options.Workers)
	for _, table := range tables {
		group.Go(func() error {
			columns := j.summed(table)
			m, err := j.target.Measure(ctx, table, columns)
			mu.Lock()
			defer mu.Unlock()
			into.Rows[table] = m.Rows
			for i := 0; i < len(columns) && err == nil; i++ {
				into.Sums[plan.Column{Table: table, Name: columns[i].Column}.String()] = m.Sums[i]
			}
			return err
		})
	}
	return group.Wait()
}

func (j *job) summed(table string) (columns []target.Summed) {
	for _, total := range j.plan.Totals {
		for _, c := range total.Targets {
			if c.Table == table {
				columns = append(columns, target.Summed{Column: c.Name, Scale: max(0, total.Field.Item.Scale-total.Scale)})
			}
		}
	}
	return columns
}

func (j *job) report(ctx context.Context) (*audit.Report, error) {
	s := j.state
	complete, err := j.complete(ctx, s.last()) // first, so that a batch that lands meanwhile is not taken for lost
	if err != nil {
		return nil, err
	}
	r := &audit.Report{
		Name: s.Name, Started: s.Started, Target: s.Target, ReadBack: s.ReadBack, Retries: len(s.Rounds) - 1,
		Lookups: s.Lookups, Rules: s.Rules, Unread: j.unread, Complete: complete,
	}
	if err := j.reportInput(ctx, r); err != nil {
		return nil, err
	}
	written := map[string]int64{}
	for number, round := range s.Rounds {
		r.Corrections = append(r.Corrections, round.Corrections...)
		for i, sum := range round.Corrected {
			r.Totals[i].Corrected = r.Totals[i].Corrected.Plus(sum)
		}
		err := j.db.Scan(ctx, workdb.All(round.Space, kindReceipt), func(_ workdb.Key, data []byte) error {
			var part receipt
			err := json.Unmarshal(data, &part)
			j.addReceipt(r, &part, number == len(s.Rounds)-1)
			for table, rows := range part.Rows {
				written[table] += rows
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for _, table := range slices.Sorted(maps.Keys(s.Before.Rows)) {
		r.Tables = append(r.Tables, audit.Table{Name: table, Before: s.Before.Rows[table], Written: written[table], Found: s.After.Rows[table]})
	}
	for i, total := range j.plan.Totals {
		for _, c := range total.Targets {
			r.Totals[i].Targets = append(r.Totals[i].Targets, c.String())
			r.Totals[i].Found = r.Totals[i].Found.Plus(s.After.Sums[c.String()].Minus(s.Before.Sums[c.String()]).Shifted(-total.Scale))
		}
	}
	if r.Causes, err = j.causes(ctx); err != nil {
		return nil, err
	}
	r.Conclude()
	return r, nil
}

// reportInput gives what the reader counted, against which all else is held.
func (j *job) reportInput(ctx context.Context, r *audit.Report) error {
	intakes, err := j.intakes(ctx, j.state.Rounds[0])
	if err != nil {
		return err
	}
	for _, total := range j.plan.Totals {
		r.Totals = append(r.Totals, audit.Total{Source: total.String(), Places: max(0, total.Field.Item.Scale)})
	}
	for i, s := range j.plan.Sources {
		r.Sources = append(r.Sources, audit.Source{Name: s.Name})
		if read := intakes[i]; read != nil {
			r.Sources[i].Files, r.Sources[i].Read = read.Files, int64(read.Records)
			for k, total := range s.Totals {
				r.Totals[total.Index].Read = read.Totals[k]
			}
		}
	}
	l, err := j.layout(ctx, j.state.Rounds[0])
	if l != nil && err == nil {
		r.Packages, r.Segments = l.packages(), l.Segments
	}
	return err
}

// addReceipt counts rejections only in the last round, since each retry takes up all those before it.
func (j *job) addReceipt(r *audit.Report, part *receipt, isLast bool) {
	for _, c := range part.Counts {
		if fate := part.Fates[c.Fate]; isLast || fate.Status != audit.Rejected {
			r.Sources[c.Source].Add(fate, c.Records)
			for i, total := range j.plan.Sources[c.Source].Totals {
				r.Totals[total.Index].Add(fate.Status, c.Totals[i])
			}
		}
	}
}

func (j *job) complete(ctx context.Context, r round) (bool, error) {
	l, err := j.layout(ctx, r)
	if l == nil || err != nil {
		return false, err
	}
	done, err := j.db.Count(ctx, workdb.All(r.Space, kindReceipt))
	return done == int64(l.parts()), err
}
