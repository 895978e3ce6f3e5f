package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// A run with long lists has a part that names, for each list, its leading stretch of plain parts. Whoever only shows
// the run skips those, so that takes hardly longer with 100,000 items than with 100.
const plainsPart = machine.FirstItemPart - 1

// plains is in order.
type plains []store.PartRange

func decodePlains(data []byte) (p plains) {
	for len(data) > 0 {
		var bounds [2]int64
		data = decodeNumbers(data, bounds[:])
		p = append(p, store.PartRange{From: int(bounds[0]), To: int(bounds[1])})
	}
	return p
}

// addPlains brings that part up to date, given the others that have changed.
func (c *Core) addPlains(run *liveRun, changed []int) {
	renumbered := len(run.plains) > 0 && run.position.version != run.Version // by an upgrade
	if !renumbered && (len(changed) == 0 || changed[len(changed)-1] < plainsPart) {
		return
	}
	var now plains
	if !renumbered {
		now = slices.Clone(run.plains)
	}
	for _, part := range changed {
		if part < plainsPart {
			continue
		}
		from := machine.FirstUnshown(part)
		i, known := slices.BinarySearchFunc(now, from, func(r store.PartRange, from int) int { return r.From - from })
		if !known {
			now = slices.Insert(now, i, store.PartRange{From: from, To: from})
		}
		if now[i].Has(part) && !run.IsPlain(part) {
			now[i].To = part
		}
		for run.IsPlain(now[i].To) {
			now[i].To++
		}
	}
	if now = slices.DeleteFunc(now, isEmpty); slices.Equal(now, run.plains) && !renumbered {
		return
	}
	data := []byte{}
	for _, r := range now {
		data = binary.AppendVarint(binary.AppendVarint(data, int64(r.From)), int64(r.To))
	}
	run.plains, c.batch.Parts = now, append(c.batch.Parts, store.Part{Run: run.ID, Number: plainsPart, Data: data})
}

func isEmpty(r store.PartRange) bool { return r.To <= r.From }

func (p plains) numbers() (parts []int) {
	for _, r := range p {
		for part := r.From; part < r.To; part++ {
			parts = append(parts, part)
		}
	}
	return parts
}

func (p plains) without(kept store.PartRange) (rest plains) {
	for _, r := range p {
		rest = append(rest, store.PartRange{From: r.From, To: min(r.To, kept.From)}, store.PartRange{From: max(r.From, kept.To), To: r.To})
	}
	return slices.DeleteFunc(rest, isEmpty)
}

func (p plains) cover(others plains) bool {
	return !slices.ContainsFunc(others, func(other store.PartRange) bool {
		return !slices.ContainsFunc(p, func(r store.PartRange) bool { return r.From <= other.From && other.To <= r.To })
	})
}

// skimming says what is wanted of some runs.
type skimming struct {
	flow  string // only its runs; by default all
	item  string // the first of some items that must be read, like ship[200]
	items int
}

func (s skimming) parts(plan *flow.Plan) store.PartRange {
	task, index := protocol.SplitTask(s.item)
	id, _ := plan.TaskNode(task)
	if index < 0 || index >= flow.MaxItems || plan.Nodes[id].Each == nil {
		return store.PartRange{}
	}
	id = plan.Item(id, index)
	return store.PartRange{From: int(id) / machine.PartSize, To: (int(id)+s.items-1)/machine.PartSize + 1}
}

// skim reads runs for showing, without their payloads. A run that is damaged comes as its error.
func (r *Reader) skim(ctx context.Context, ids []protocol.RunID, wanted skimming, use func(*liveRun, error)) error {
	rows, err := r.store.Runs(ctx, ids, store.PartRange{From: machine.FirstItemPart, To: math.MaxInt32})
	if err != nil {
		return err
	}
	var whole []protocol.RunID // to be read again, with all their items
	for i := range rows {
		row := &rows[i]
		if wanted.flow != "" && row.Flow != wanted.flow {
			continue
		}
		plan, err := r.plan(ctx, row.Flow, row.Version)
		switch {
		case isDamage(err):
			use(nil, err)
		case err != nil:
			return err
		case !plan.HasLists():
			use(r.decode(ctx, row))
		default:
			skipped := decodePlains(row.Parts[plainsPart]).without(wanted.parts(plan))
			if row, err = r.readWithout(ctx, row.ID, skipped); err != nil {
				return err
			} else if row != nil {
				use(r.decode(ctx, row, skipped...))
			} else {
				whole = append(whole, rows[i].ID)
			}
		}
	}
	if len(whole) == 0 {
		return nil
	}
	rows, err = r.store.Runs(ctx, whole)
	for i := range rows {
		use(r.decode(ctx, &rows[i]))
	}
	return err
}

// readWithout returns nil if there is nothing to skip, or if some of it has ceased to be plain meanwhile.
func (r *Reader) readWithout(ctx context.Context, id protocol.RunID, skipped plains) (*store.Run, error) {
	if len(skipped) == 0 {
		return nil, nil
	}
	rows, err := r.store.Runs(ctx, []protocol.RunID{id}, skipped...)
	if len(rows) == 0 || !decodePlains(rows[0].Parts[plainsPart]).cover(skipped) {
		return nil, err
	}
	return &rows[0], nil
}

// skimOne is skim for a run that must exist.
func (r *Reader) skimOne(ctx context.Context, id protocol.RunID, wanted skimming) (run *liveRun, err error) {
	err = noRun(id)
	unread := r.skim(ctx, []protocol.RunID{id}, wanted, func(found *liveRun, fault error) { run, err = found, fault })
	return run, cmp.Or(unread, err)
}
