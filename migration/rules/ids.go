package rules

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration/target"
)

// ID is a row id from the target's sequence, and what it was asked for.
type ID struct {
	Owner
	Value int64
}

// Owner is a table, a record of a source, and a tag that tells that record's rows apart.
type Owner struct {
	Table  string
	Source int32
	Record int64
	Tag    string
}

// IDs gives out new ids. The same owner gets the same one, so a row can refer to another that is made later.
type IDs struct {
	// Reserve returns n ids of a table.
	Reserve func(table *target.Table, n int) ([]int64, error)
	// Given has the ids of the package that was mapped last.
	Given []ID

	earlier, current map[Owner]int64
	unnamed          map[Owner]int
	reserved         map[*target.Table]*reservation
	fresh            bool // the package got an id that it didn't have earlier
}

type reservation struct {
	ids  []int64
	size int
}

// outage is a failure of the target, for which no package is to blame.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// Remember has owners get the ids that they got before.
func (d *IDs) Remember(ids []ID) {
	d.earlier = map[Owner]int64{}
	for _, id := range ids {
		d.earlier[id.Owner] = id.Value
	}
}

func (d *IDs) begin() {
	if d.current == nil || len(d.Given) > 64 { // to clear a map takes as long as it once was large
		d.current, d.unnamed = map[Owner]int64{}, map[Owner]int{}
	} else if len(d.Given) > 0 {
		clear(d.current)
		clear(d.unnamed)
	}
	d.Given, d.fresh = d.Given[:0], false
}

func (d *IDs) of(table *target.Table, owner Owner) (id int64, err error) {
	id, known := d.current[owner]
	if known {
		return id, nil
	}
	if id, known = d.earlier[owner]; !known {
		if id, err = d.next(table); err != nil {
			return 0, outage{err}
		}
	}
	d.current[owner], d.Given, d.fresh = id, append(d.Given, ID{owner, id}), d.fresh || !known
	return id, nil
}

// next reserves ever more at a time, so that a small migration leaves small gaps.
func (d *IDs) next(table *target.Table) (id int64, err error) {
	if d.reserved == nil {
		d.reserved = map[*target.Table]*reservation{}
	}
	r := d.reserved[table]
	if r == nil {
		r = &reservation{size: 4}
		d.reserved[table] = r
	}
	if len(r.ids) == 0 {
		r.size = min(2*r.size, 8192)
		if r.ids, err = d.Reserve(table, r.size); err != nil {
			return 0, err
		}
	}
	id, r.ids = r.ids[0], r.ids[1:]
	return id, nil
}

func newID(scope formula.Scope, args []formula.Value) (v formula.Value, err error) {
	f := scope.(*frame)
	s, of := f.session, f.nearestRecord(nil)
	name, _ := args[0].Text()
	index, err := s.table(name)
	if err != nil {
		return v, err
	}
	table := s.Tables[index]
	if len(args) > 1 {
		if of = own(args[1]); args[1].IsNull() {
			return v, nil
		}
	}
	if len(table.Key) != 1 || of == nil {
		return v, errors.New("newId takes a table whose key is one column, and a record of the package")
	}
	owner := Owner{Table: name, Source: of.Raw.Source, Record: of.Number}
	if len(args) == 1 {
		s.IDs.unnamed[owner]++
		owner.Tag = "#" + strconv.Itoa(s.IDs.unnamed[owner])
	} else if len(args) == 3 {
		tag, err := args[2].JSON()
		if owner.Tag = string(tag); err != nil {
			return v, fmt.Errorf("the tag of newId: %w", err)
		}
	}
	id, err := s.IDs.of(table, owner)
	return formula.Decimal(id, 0), err
}
