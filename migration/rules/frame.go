package rules

import (
	"fmt"
	"time"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration/target"
)

// frame is a mapper at one item, or a rule at one record. It is the scope of their expressions.
type frame struct {
	session *Session
	outer   *frame
	item    formula.Value
	record  *record // the item, if that is a record of the package
	mapper  *mapper
	values  []formula.Value // of the mapper's let, so far
	row     row
	hasRow  bool
	entry   group // room for the item, if that is an entry of a table
}

// Now implements [formula.Scope].
func (f *frame) Now() time.Time { return f.session.now }

// Variable implements [formula.Scope].
func (f *frame) Variable(name string) formula.Value {
	s := f.session
	switch name {
	case "item":
		return f.item
	case "row":
		return f.nearestRow().value()
	case "parent":
		return f.outer.nearestRow().value()
	case "root":
		return s.frames[0].item
	case "made":
		return formula.Of(&s.made)
	}
	for at := f; at != nil; at = at.outer {
		if at.record != nil && at.record.Source.Name == name {
			return at.item
		}
		for i, v := range at.values {
			if at.mapper.let[i].name == name {
				return v
			}
		}
	}
	switch g, known := s.globals[name]; {
	case !known || g.source != nil:
		return formula.Value{}
	case g.lookup != nil:
		return formula.Of(s.tables[g.lookup.index])
	default:
		return s.constants[g.constant]
	}
}

func (f *frame) nearestRow() *row {
	for ; f != nil; f = f.outer {
		if f.hasRow {
			return &f.row
		}
	}
	return nil
}

// nearestRecord returns the innermost record of a source, or of any if that is nil.
func (f *frame) nearestRecord(s *source) *record {
	for ; f != nil; f = f.outer {
		if f.record != nil && (s == nil || f.record.node == s.node) {
			return f.record
		}
	}
	return nil
}

// row is a row that has been made of the package.
type row struct {
	rows  *target.Rows
	index int
}

func (r *row) value() formula.Value {
	if r == nil {
		return formula.Value{}
	}
	return formula.Of(r)
}

// Field implements [formula.Record].
func (r *row) Field(name string) (formula.Value, error) {
	i := r.rows.Table.Position(name)
	if i < 0 {
		return formula.Value{}, fmt.Errorf("no mapper sets the column %s of %s", name, r.rows.Table.Name)
	}
	return valueOf(r.rows.Row(r.index)[i]), nil
}

// made has the package's rows so far, by table.
type made struct{ session *Session }

// Field implements [formula.Record].
func (m *made) Field(name string) (formula.Value, error) {
	table, err := m.session.table(name)
	if err != nil {
		return formula.Value{}, err
	}
	rows, count := &m.session.load.Rows[table], m.session.load.Open(table).Len()
	return formula.List(count, func(i int) formula.Value { return formula.Of(&row{rows, rows.Len() - count + i}) }), nil
}
