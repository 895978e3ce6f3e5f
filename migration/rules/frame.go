package rules

import (
	"fmt"
	"regexp"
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
		if at.record != nil && at.record.Record.Source.Name == name {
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

// shortcut evaluates the most common expressions, SOURCE.NAME, item.NAME and parent.NAME, without allocating. Where it
// doesn't apply, the expression's program gives the result or the error.
type shortcut struct {
	name    string
	source  *source
	member  *member
	ofItem  bool
	columns []int // for parent: the position of the name in each table
}

var twoNames = regexp.MustCompile(`^\s*(\w+)\.(\w+)\s*$`)

func (r *Rules) shortcut(e *expression) (s shortcut) {
	var names []string
	if e != nil {
		names = twoNames.FindStringSubmatch(e.Text)
	}
	if names == nil {
		return s
	}
	s = shortcut{name: names[2], source: r.globals[names[1]].source, ofItem: names[1] == "item"}
	if s.source != nil {
		s.member = s.source.node.members[s.name]
	}
	for i := 0; i < len(r.Tables) && names[1] == "parent"; i++ {
		s.columns = append(s.columns, r.Tables[i].Position(s.name))
	}
	return s
}

// find returns a member of a record or a group, or nil.
func (s *shortcut) find(f *frame) (*group, *member) {
	switch {
	case s.member != nil:
		if r := f.nearestRecord(s.source); r != nil {
			return &r.group, s.member
		}
	case s.ofItem:
		if g, ok := f.item.Record().(*group); ok {
			return g, g.node.members[s.name]
		} else if f.record != nil {
			return &f.record.group, f.record.node.members[s.name]
		}
	}
	return nil, nil
}

// cell evaluates a column.
func (f *frame) cell(c *column, described *target.Column) (cell target.Value, width int, err error) {
	if g, m := c.shortcut.find(f); m.plain() {
		return g.cell(m.route.Follow(g.value))
	}
	for at := f.outer; at != nil && c.shortcut.columns != nil; at = at.outer {
		if !at.hasRow {
			continue
		}
		if i := c.shortcut.columns[at.mapper.table]; i >= 0 {
			return at.row.rows.Cells[at.row.index*len(at.row.rows.Table.Columns)+i], 0, nil
		}
		break
	}
	v, err := c.program.Run(f)
	if t, ok := v.Time(); ok {
		return f.session.timeCell(t, described), 0, nil
	} else if err == nil {
		cell, err = cellOf(v)
	}
	return cell, v.Width(), err
}
