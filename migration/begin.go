package migration

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/internal/database"
	"github.com/segno-flow/segno/migration/target"
	"github.com/segno-flow/segno/migration/workdb"
)

// control does some work as the migration's only controller, and reports. A run that its error budget stopped has a
// report as well as an error.
func control(ctx context.Context, m *Migration, create bool, work func(*job) error) (*audit.Report, error) {
	if !m.hasTarget() {
		_, _, err := m.openTarget(ctx, false)
		return nil, err
	}
	j, err := m.open(ctx, create)
	if err != nil {
		return nil, err
	}
	defer j.close()
	if err := j.begin(ctx, create); err != nil {
		return nil, err
	}
	err = work(j)
	if _, stopped := errors.AsType[*BudgetError](err); stopped {
		err = cmp.Or(j.readBack(ctx), err)
	} else if err != nil {
		return nil, err
	}
	report, failure := j.report(ctx)
	return report, cmp.Or(failure, err)
}

// begin makes sure that plan, files, migration database and target belong together. Until the first batch is
// written, a change in one of them starts the migration anew.
func (j *job) begin(ctx context.Context, create bool) error {
	unlock, err := j.db.Lock(ctx)
	if err != nil {
		return err
	}
	j.closers = append(j.closers, unlock)
	if _, err := j.engine(ctx); err != nil { // whose store may be one to refuse, before anything is changed
		return err
	}
	if j.state, err = fetch[state](ctx, j.db, stateKey); err != nil { // as the last holder of the lock left it
		return err
	}
	if err := j.connect(ctx, create); err != nil {
		return err
	}
	written, err := j.checkLedger(ctx)
	if err != nil {
		return err
	}
	if err := j.makeTables(ctx, j.target); err != nil {
		return err
	}
	if err := j.compile(ctx); err != nil {
		return err
	}
	var change workdb.Change
	if j.state == nil {
		j.state = j.newState(strings.ToLower(rand.Text()[:12]))
	} else if difference := j.checkInputs(ctx); difference != nil && (written || ctx.Err() != nil) {
		return fmt.Errorf("%w\nhint: batches have been written. Restore what changed, or start again with a new target and another --work", difference)
	} else if difference != nil {
		j.options.Log.Warn("starting again, since nothing has been written yet", "because", difference)
		change.Clear(j.state.last().Space)
		j.state = j.newState(j.state.ID)
	}
	if l, err := j.layout(ctx, j.state.Rounds[0]); err != nil {
		return err
	} else if l == nil || !written && j.state.Target != database.Shown(j.options.Target) { // else a worker may be writing
		j.state.Before = contents{}
	}
	if n := len(j.state.Rules); n == 0 || j.state.Rules[n-1].Fingerprint != j.version {
		j.state.Rules = append(j.state.Rules, audit.RuleSet{Fingerprint: j.version, Since: time.Now().UTC(), Plan: j.plan.Text})
	}
	j.state.Target, j.state.Lookups, j.state.ReadBack = database.Shown(j.options.Target), j.lookups, time.Time{}
	if _, err := j.session(ctx); err != nil { // which tries the constants
		return err
	}
	if err := cmp.Or(j.target.Prepare(ctx), j.measure(ctx, &j.state.Before)); err != nil {
		return fmt.Errorf("preparing the target: %w", err)
	}
	return j.saveState(ctx, change)
}

func (j *job) newState(id string) *state {
	started := time.Now().UTC().Truncate(time.Second) // so that now() fits any column of timestamps
	return &state{ID: id, Name: j.plan.Name, Structure: j.plan.Structure, Started: started, Rounds: []round{{Space: randomNumber()}}}
}

// checkLedger reports whether anything has been written, and refuses a target that disagrees about what.
func (j *job) checkLedger(ctx context.Context) (written bool, err error) {
	settled, err := j.settledBatches(ctx) // first, since a worker may be writing, and a receipt follows its batch
	if err != nil {
		return false, err
	}
	entries, err := j.target.Ledger(ctx, j.plan.Name)
	if err != nil {
		return false, fmt.Errorf("reading the target's ledger: %w", err)
	}
	if slices.ContainsFunc(entries, func(e target.Entry) bool { return j.state == nil || e.Migration != j.state.ID }) {
		return false, fmt.Errorf("the target has rows of a migration named %q that was not run in %s\n"+
			"hint: go on with that one's --work. If this is another migration, or those rows have been removed, give the plan another name", j.plan.Name, j.db)
	}
	inLedger := map[string]bool{}
	for _, e := range entries {
		inLedger[e.Batch] = true
	}
	for _, batch := range settled {
		if !inLedger[batch] {
			return false, cmp.Or(j.checkStructure(), fmt.Errorf("the target lacks the batch %s, which the migration in %s has written to %s\n"+
				"hint: name that target, or start again with another --work", batch, j.db, j.state.Target))
		}
	}
	return len(entries) > 0, nil
}

// settledBatches names the batches that have a receipt.
func (j *job) settledBatches(ctx context.Context) (names []string, err error) {
	if j.state == nil {
		return nil, nil
	}
	for number, r := range j.state.Rounds {
		err := j.db.Scan(ctx, workdb.All(r.Space, kindReceipt), func(key workdb.Key, _ []byte) error {
			names = append(names, batchName(number, key.Major))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

// checkInputs compares each file that has been read with its checksum. One that is gone is no longer needed.
func (j *job) checkInputs(ctx context.Context) error {
	if err := j.checkStructure(); err != nil {
		return err
	}
	for _, s := range j.plan.Sources {
		read, err := fetch[intake](ctx, j.db, j.state.Rounds[0].key(kindRead, s.Index, 0))
		switch {
		case err != nil:
			return err
		case read == nil:
			continue
		case len(read.Files) != len(s.Files):
			return fmt.Errorf("the source %s has changed: it had %d files when it was read", s.Name, len(read.Files))
		}
		for i, path := range s.Files {
			if isMissing(path) {
				j.options.Log.Warn("a file that has been read is gone, and can't be compared with its checksum", "file", path)
			} else if now, err := checksum(ctx, path); err != nil {
				return err
			} else if now.SHA256 != read.Files[i].SHA256 {
				return fmt.Errorf("%s has changed since it was read: its SHA-256 was %s, and is %s", path, read.Files[i].SHA256, now.SHA256)
			}
		}
	}
	return nil
}
