package migration

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/rules"
	"github.com/segno-flow/segno/migration/segment"
	"github.com/segno-flow/segno/migration/workdb"
)

// retry begins another round, whose sources are the rejected records. They are grouped anew, together with any
// written package to which a corrected key leads.
func (j *job) retry(ctx context.Context, corrections []Correction) error {
	if complete, err := j.complete(ctx, j.state.last()); err != nil {
		return err
	} else if !complete && len(j.state.Rounds) == 1 {
		return errors.New("the migration has not been through all packages yet: run it on, and then retry")
	} else if !complete {
		if err := j.conduct(ctx); err != nil {
			return err
		}
	}
	records, joined, err := j.rejectedRecords(ctx)
	if err != nil {
		return err
	}
	next := round{Space: randomNumber()}
	corrected, err := j.correct(&next, records, corrections)
	if err != nil {
		return err
	} else if len(records) == 0 {
		return j.readBack(ctx)
	}
	for i := range corrected {
		joined = append(joined, records[i])
	}
	settled, ids, err := j.settledPackages(ctx, j.keysOf(joined))
	if err != nil {
		return err
	}
	records = append(records, settled...)
	slices.SortFunc(records, byIdentity)
	if err := j.storeRound(ctx, next, records); err != nil {
		return err
	}
	var change workdb.Change
	change.Put(next.key(kindIDs, 0, 0), encode(ids))
	j.state.Rounds, j.state.ReadBack = append(j.state.Rounds, next), time.Time{}
	if err := j.saveState(ctx, change); err != nil {
		return err
	}
	return j.conduct(ctx)
}

// rejectedRecords returns all of them in order, and those that had joined a written package.
func (j *job) rejectedRecords(ctx context.Context) (records, joined []pack.Raw, err error) {
	err = j.rejections(ctx, j.state.last(), 0, math.MaxInt64, func(failed *rejection) error {
		before := len(records)
		for i, r := range failed.Records {
			s, err := j.plan.Source(r.Source)
			if err != nil {
				return err
			}
			if failed.Marks[i]&pack.Settled == 0 {
				records = append(records, pack.Raw{Source: int32(s.Index), Number: r.Number, Mark: failed.Marks[i], Data: r.Data})
			}
		}
		if len(records)-before < len(failed.Records) {
			joined = append(joined, records[before:]...)
		}
		return nil
	})
	slices.SortFunc(records, byIdentity)
	return records, joined, err
}

// sought has encoded keys by where to look for them.
type sought map[keyColumn]map[string]bool

type keyColumn struct {
	source *plan.Source
	column segment.Column
}

// keysOf returns the keys by which others would join records: those that they have or link to, and any link that
// names them, since an optional one may have been written before a correction gave it its record.
func (j *job) keysOf(records []pack.Raw) sought {
	keys := sought{}
	for _, r := range records {
		s := j.plan.Sources[r.Source]
		fields := loaded(s, r.Data)
		note := func(of *plan.Source, column segment.Column, k *plan.Key) {
			in := keyColumn{of, column}
			if keys[in] == nil {
				keys[in] = map[string]bool{}
			}
			for entry := range k.Count(fields) {
				key, _ := k.Append(nil, fields, entry) // the packager reports an invalid one
				keys[in][string(key)] = true
			}
		}
		if s.Key != nil {
			note(s, segment.OwnKeys(s), s.Key)
		}
		for _, l := range s.Links {
			note(l.To, segment.OwnKeys(l.To), l.Key)
		}
		for _, l := range s.Backs {
			note(l.From, segment.LinkKeys(l), s.Key)
		}
	}
	return keys
}

// settledPackages returns the records and ids of the written packages that have any of the keys. It begins with the
// last round, since a package may have grown in a retry.
func (j *job) settledPackages(ctx context.Context, keys sought) (records []pack.Raw, ids []rules.ID, err error) {
	type identity struct {
		source int32
		number int64
	}
	taken := map[identity]bool{}
	for _, r := range slices.Backward(j.state.Rounds) {
		f, err := j.newFinder(ctx, r)
		if err != nil {
			return nil, nil, err
		}
		numbers, err := f.packagesWith(ctx, keys)
		if err != nil {
			return nil, nil, err
		}
		for _, number := range numbers {
			p, err := f.load(ctx, number)
			if err != nil {
				return nil, nil, err
			} else if p.status != audit.Migrated || taken[identity{p.records[0].Source, p.records[0].Number}] {
				continue
			}
			for _, raw := range p.records {
				raw.Package, raw.Mark, raw.Data = 0, raw.Mark|pack.Settled, slices.Clone(raw.Data)
				records, taken[identity{raw.Source, raw.Number}] = append(records, raw), true
			}
			ids = append(ids, p.ids...)
		}
	}
	return records, ids, nil
}

func (f *finder) packagesWith(ctx context.Context, keys sought) (all []uint32, err error) {
	for in, wanted := range keys {
		positions, err := f.byKeys(ctx, in.source, in.column, wanted)
		if err != nil {
			return nil, err
		}
		numbers, err := f.packagesAt(ctx, in.source, positions)
		if err != nil {
			return nil, err
		}
		all = append(all, numbers...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// storeRound does the reader's work for records that are at hand, in order.
func (j *job) storeRound(ctx context.Context, r round, records []pack.Raw) error {
	for _, s := range j.plan.Sources {
		w := j.newIntake(r, s)
		for ; len(records) > 0 && int(records[0].Source) == s.Index; records = records[1:] {
			if err := w.add(ctx, records[0]); err != nil {
				return err
			}
		}
		if err := w.finish(ctx); err != nil {
			return err
		}
	}
	return nil
}
