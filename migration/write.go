package migration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/rules"
	"github.com/segno-flow/segno/migration/target"
	"github.com/segno-flow/segno/migration/workdb"
)

// BudgetError says that a run stopped early because too many packages were rejected.
type BudgetError struct{ Rejected, Budget int64 }

func (e *BudgetError) Error() string {
	return fmt.Sprintf("stopped, since %d packages were rejected and the error budget is %d: see why with migrate errors, "+
		"then mend the plan or raise --error-budget, and run again", e.Rejected, e.Budget)
}

// writer takes the parts of a segment through the packager and the rules into the target.
type writer struct {
	*job
	round   round
	number  int // of the round
	layout  *layout
	session *rules.Session
	*buffers

	outcome *outcome
	tally   *tally
	mapped  []mapped // the packages in the load
}

// buffers is the memory of a part and its rows, which passes from one segment to the next.
type buffers struct {
	part part
	load *target.Load
}

type mapped struct{ index, offset, firstID, endID int }

// write is the task of one segment.
func (j *job) write(ctx context.Context, number int, l *layout, segment int) (err error) {
	w := &writer{job: j, round: j.state.Rounds[number], number: number, layout: l}
	select {
	case w.buffers = <-j.spare:
	default:
		w.buffers = &buffers{load: target.NewLoad(j.rules.Tables)}
	}
	defer func() {
		select {
		case j.spare <- w.buffers:
		default:
		}
	}()
	if w.session, err = j.session(ctx); err != nil {
		return err
	}
	if earlier, err := fetch[[]rules.ID](ctx, j.db, w.round.key(kindIDs, 0, 0)); err != nil {
		return err
	} else if earlier != nil {
		w.session.IDs.Remember(*earlier)
	}
	for part := segment * l.parts() / l.Segments; part < (segment+1)*l.parts()/l.Segments && err == nil; part++ {
		err = w.writePart(ctx, part)
	}
	return err
}

// writePart stores what it is about to commit before it does so. The target's ledger then says which attempt counts,
// so a crash or a rival at any moment leaves the rows and the audit in agreement.
func (w *writer) writePart(ctx context.Context, part int) error {
	if n, err := w.db.Count(ctx, workdb.One(w.round.Space, kindReceipt, part)); n > 0 || err != nil {
		return err
	}
	if err := w.checkBudget(ctx, w.layout); err != nil {
		return err
	}
	if err := w.mapPart(ctx, part); err != nil {
		return err
	}
	attempt := randomNumber()
	err := w.commit(ctx, part, attempt)
	if errors.Is(err, target.ErrWritten) {
		w.outcome, err = w.committed(ctx, part)
	}
	if err != nil {
		return err
	}
	var change workdb.Change
	change.Claim(w.round.key(kindReceipt, part, 0), w.outcome.Receipt)
	for _, e := range w.outcome.Errors {
		change.Report(w.round.Space, e)
	}
	return w.apply(ctx, change, "settled a batch")
}

// checkBudget counts only what the present rules rejected, so that a run goes on once they are mended. A retry
// has no budget.
func (j *job) checkBudget(ctx context.Context, l *layout) error {
	if len(j.state.Rounds) > 1 {
		return nil
	}
	_, rejected, err := j.db.CountErrors(ctx, j.state.last().Space, j.version)
	if budget := j.plan.ErrorBudget.Of(l.packages()); rejected > budget {
		return &BudgetError{rejected, budget}
	}
	return err
}

func (w *writer) mapPart(ctx context.Context, part int) error {
	if err := w.loadPart(ctx, w.round, w.layout, part, &w.part); err != nil {
		return err
	}
	w.load.Reset()
	w.outcome, w.tally, w.mapped = &outcome{Fates: make([]uint16, len(w.part.sorted))}, newTally(w.plan, w.rules), w.mapped[:0]
	offset := 0
	for index, records := range w.part.packages {
		faults, err := w.session.Extend(records, w.load)
		if err != nil {
			return err
		}
		if len(faults) == 0 {
			w.accept(index, offset)
		} else {
			w.load.Undo()
			err = w.reject(part, index, faults, slices.Clone(w.session.IDs.Given))
		}
		if offset += len(records); err != nil || index%1024 == 0 && ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// accept keeps the package that was mapped last.
func (w *writer) accept(index, offset int) {
	for i, r := range w.session.Package.Records {
		w.outcome.Fates[offset+i] = uint16(w.session.Fate(i))
		w.tally.add(r, w.session.Fate(i))
	}
	w.load.End()
	firstID := len(w.outcome.IDs)
	w.outcome.IDs = append(w.outcome.IDs, w.session.IDs.Given...)
	w.mapped = append(w.mapped, mapped{index, offset, firstID, len(w.outcome.IDs)})
}

// mostFaults bounds the list of one package, whose records are all stored anyway.
const mostFaults = 100

// reject counts a package's records as rejected, and stores it whole.
func (w *writer) reject(part, index int, faults []audit.Fault, ids []rules.ID) error {
	records := w.part.packages[index]
	rows, err := w.session.Graph(records, ids)
	failed := rejection{Package: audit.Package{
		ID: w.session.Package.ID(), Status: audit.Rejected, Batch: batchName(w.number, part), Rules: w.version,
		Faults: faults[:min(len(faults), mostFaults)], Rows: rows,
	}}
	for _, r := range w.session.Package.Records {
		fate := audit.Fate{Status: audit.Rejected}
		if r.Mark&pack.Settled != 0 {
			fate = audit.Fate{Status: audit.Settled}
		}
		failed.Records, failed.Marks = append(failed.Records, r.Describe(fate)), append(failed.Marks, r.Mark)
		w.tally.add(r, rules.Rejected)
	}
	w.outcome.Errors = append(w.outcome.Errors, workdb.Error{
		Number: int64(w.part.first) + int64(index), Rules: w.version, Package: failed.ID,
		Stage: string(faults[0].Stage), Cause: faults[0].Cause, Message: faults[0].Error(), Detail: string(encode(failed)),
	})
	return err
}

func (w *writer) commit(ctx context.Context, part int, attempt int64) error {
	batch, err := w.target.Begin(ctx, target.Entry{
		Plan: w.plan.Name, Batch: batchName(w.number, part), Migration: w.state.ID, Attempt: strconv.FormatInt(attempt, 10),
	})
	if err != nil {
		return err
	}
	defer batch.Close()
	refused, err := w.load.Write(ctx, batch, w.order)
	if err != nil {
		return fmt.Errorf("writing the target: %w", err)
	}
	rows := map[string]int64{}
	for _, all := range w.load.Rows {
		rows[all.Table.Name] = int64(all.Len())
	}
	for _, i := range slices.Sorted(maps.Keys(refused)) {
		for _, own := range w.load.Of(i, i+1) {
			rows[own.Table.Name] -= int64(own.Len())
		}
		if err := w.refuse(part, w.mapped[i], refused[i]); err != nil {
			return err
		}
	}
	w.outcome.Receipt = encode(receipt{Attempt: attempt, Rules: w.version, Fates: w.rules.Fates, Counts: w.tally.counts(), Rows: rows})
	var change workdb.Change
	change.Put(w.round.key(kindOutcome, part, attempt), w.outcome.encode())
	if err := w.apply(ctx, change, "stored an outcome"); err != nil {
		return err
	}
	if err := batch.Commit(ctx); err != nil {
		return fmt.Errorf("committing to the target: %w", err)
	}
	w.options.Log.Debug("committed a batch")
	return nil
}

// refuse rejects a package that had been counted as mapped.
func (w *writer) refuse(part int, m mapped, refusal *target.Refusal) error {
	fault := audit.Fault{Stage: audit.Target, Cause: refusal.Rule, Message: refusal.Message}
	err := w.reject(part, m.index, []audit.Fault{fault}, w.outcome.IDs[m.firstID:m.endID])
	for i, r := range w.session.Package.Records {
		w.tally.remove(r, int(w.outcome.Fates[m.offset+i]))
		w.outcome.Fates[m.offset+i] = rules.Rejected
	}
	return err
}

// committed returns the outcome of the attempt that the ledger names.
func (w *writer) committed(ctx context.Context, part int) (*outcome, error) {
	entries, err := w.target.Ledger(ctx, w.plan.Name)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if attempt, err := strconv.ParseInt(e.Attempt, 10, 64); err == nil && e.Batch == batchName(w.number, part) && e.Migration == w.state.ID {
			return w.fetchOutcome(ctx, w.round, part, attempt)
		}
	}
	return nil, fmt.Errorf("another migration named %q is writing to the target", w.plan.Name)
}
