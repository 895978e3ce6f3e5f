package migration

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/rules"
	"github.com/segno-flow/segno/migration/segment"
	"github.com/segno-flow/segno/migration/workdb"
)

// finder finds the packages of records in one round. There is no index: it reads through a source's keys, which are
// a small share of the data.
type finder struct {
	*job
	round   round
	layout  *layout
	intakes []*intake

	// The part that was loaded last, with its receipt and outcome if it is done.
	number  int
	part    part
	receipt *receipt
	outcome *outcome
}

func (j *job) newFinder(ctx context.Context, r round) (f *finder, err error) {
	f = &finder{job: j, round: r, number: -1}
	if f.layout, err = j.layout(ctx, r); err != nil {
		return nil, err
	}
	distributed, err := j.db.Count(ctx, workdb.All(r.Space, kindSliced))
	if f.layout == nil || distributed < int64(len(f.layout.Slices)) {
		return nil, cmp.Or(err, errors.New("the records have not been put into packages yet: run the migration on"))
	}
	f.intakes, err = j.intakes(ctx, r)
	return f, err
}

// byKeys returns the positions of the records that have any of some encoded keys in a column.
func (f *finder) byKeys(ctx context.Context, s *plan.Source, column segment.Column, keys map[string]bool) (positions []int, err error) {
	err = f.keyBlocks(ctx, f.round, f.intakes[s.Index], column, func(data []byte) {
		for position, key := range segment.Keys(data) {
			if keys[string(key)] {
				positions = append(positions, position)
			}
		}
	})
	return positions, err
}

func (read *intake) positionOf(number int64) (position int, found bool) {
	next, _ := slices.BinarySearchFunc(read.Runs, number+1, func(run numbered, n int64) int { return cmp.Compare(run.Number, n) })
	if next == 0 {
		return 0, false
	}
	end, run := read.Records, read.Runs[next-1]
	if next < len(read.Runs) {
		end = read.Runs[next].Position
	}
	return run.Position + int(number-run.Number), number-run.Number < int64(end-run.Position)
}

func (read *intake) numberAt(position int) int64 {
	next, _ := slices.BinarySearchFunc(read.Runs, position+1, func(run numbered, p int) int { return run.Position - p })
	return read.Runs[next-1].Number + int64(position-read.Runs[next-1].Position)
}

// packagesAt returns the packages of records, whose positions rise.
func (f *finder) packagesAt(ctx context.Context, s *plan.Source, positions []int) (numbers []uint32, err error) {
	starts, loaded := f.intakes[s.Index].Starts, -1
	var data []byte
	for _, position := range positions {
		next, _ := slices.BinarySearch(starts, position+1)
		if loaded != next-1 {
			loaded = next - 1
			if data, err = f.db.Get(ctx, f.round.key(kindPackages, s.Index, int64(loaded))); err != nil {
				return nil, err
			}
		}
		numbers = append(numbers, packageAt(data, position-starts[loaded]))
	}
	return numbers, nil
}

// found is a package, which is valid until the next is loaded.
type found struct {
	status  audit.Status
	records []pack.Raw
	fates   []audit.Fate
	ids     []rules.ID
}

func (f *finder) load(ctx context.Context, number uint32) (p found, err error) {
	if part := f.layout.partOf(number); part != f.number {
		if err := f.loadPart(ctx, f.round, f.layout, part, &f.part); err != nil {
			return p, err
		}
		if f.receipt, err = fetch[receipt](ctx, f.db, f.round.key(kindReceipt, part, 0)); err == nil && f.receipt != nil {
			f.outcome, err = f.fetchOutcome(ctx, f.round, part, f.receipt.Attempt)
		}
		if f.number = part; err != nil {
			return p, err
		}
	}
	index := int(number - f.part.first)
	p = found{status: audit.Pending, records: f.part.packages[index]}
	if f.receipt == nil {
		p.fates = slices.Repeat([]audit.Fate{{Status: audit.Pending}}, len(p.records))
		return p, nil
	}
	for _, fate := range f.outcome.Fates[f.part.offset(index):][:len(p.records)] {
		p.fates = append(p.fates, f.receipt.Fates[fate])
	}
	if p.status = audit.Migrated; p.fates[0].Status == audit.Rejected {
		p.status = audit.Rejected
	}
	for _, id := range f.outcome.IDs {
		if _, own := slices.BinarySearchFunc(p.records, pack.Raw{Source: id.Source, Number: id.Record}, byIdentity); own {
			p.ids = append(p.ids, id)
		}
	}
	return p, nil
}

func byIdentity(a, b pack.Raw) int {
	return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Number, b.Number))
}
