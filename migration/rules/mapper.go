package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/target"
)

// Limits of one package.
const (
	deepest  = 1000
	mostRows = 5_000_000
)

// apply runs a mapper on an item. A mapper takes each record once, however many ways lead to it.
func (s *Session) apply(m *mapper, depth int, item formula.Value) error {
	f := s.enter(depth, item)
	f.mapper = m
	if holds, err := f.holds(m.when); !holds {
		return err
	}
	if r := f.record; r != nil && !m.Repeat {
		if i := slices.IndexFunc(r.mappedBy, func(earlier mapping) bool { return earlier.mapper == m }); i >= 0 {
			return f.checkSameRow(r.mappedBy[i].row)
		}
		r.mappedBy = append(r.mappedBy, mapping{mapper: m})
	}
	if err := f.prepare(); err != nil {
		return err
	}
	before := s.rowsMade
	if m.table >= 0 {
		err := f.makeRow()
		if s.graph != nil {
			defer s.graph.add(f)()
		}
		if err != nil {
			return err
		}
		if r := f.record; r != nil && !m.Repeat {
			r.mappedBy[len(r.mappedBy)-1].row = f.row.index
		}
	}
	for i := range m.children {
		if err := f.descend(&m.children[i], depth+1); err != nil {
			return err
		}
	}
	if s.rowsMade == before {
		return nil
	}
	// A root is migrated by its own use case, and not by a row that merely tells of it.
	if r := f.record; r != nil && r.fate == untaken && len(s.sources[r.Source.Index].useCases) == 0 {
		r.fate = s.useCase.fate
	}
	return f.claim(m.takes, s.useCase.fate)
}

// checkSameRow refuses to pass over a record that the mapper has taken, if this time it would make another row: one
// with another key, or with any other value where there is no key to go by.
func (f *frame) checkSameRow(earlier int) error {
	s := f.session
	if f.mapper.table < 0 || f.mapper.Once {
		return nil
	}
	rows := &s.load.Rows[f.mapper.table]
	cells, made := len(rows.Cells), s.rowsMade
	defer func() { rows.Cells, s.rowsMade = rows.Cells[:cells], made }()
	if err := f.prepare(); err != nil {
		return err
	}
	if err := f.makeRow(); err != nil {
		return err
	}
	key := identifying(rows.Table)
	for i, first := range rows.Row(earlier) {
		if second := rows.Row(f.row.index)[i]; first != second && (key == nil || slices.Contains(key, i)) {
			fault := f.record.Fault(audit.Rules, f.mapper.Name+": one record, and different rows", fmt.Sprintf(
				"the mapper is given this record twice, and %s would be %s and then %s: say repeat: true if both rows are meant, "+
					"or repeat: false if only the first is", rows.Table.Columns[i].Name, valueOf(first), valueOf(second)))
			return &fault
		}
	}
	return nil
}

// identifying returns the columns that say whether two rows are the same one, or nil if the plan doesn't write them.
func identifying(table *target.Table) []int {
	if table.Schemaless {
		return table.Positions([]string{"id"})
	}
	return table.Positions(table.Key)
}

func (f *frame) prepare() error {
	for _, let := range f.mapper.let {
		v, err := f.run(let.expression)
		if err != nil {
			return err
		}
		f.values = append(f.values, v)
	}
	for _, required := range f.mapper.require {
		if holds, err := f.holds(required.expression); err != nil {
			return err
		} else if !holds {
			return f.blame(required.expression, errors.New("this doesn't hold: "+required.Text))
		}
	}
	return nil
}

func (f *frame) makeRow() error {
	s := f.session
	rows := &s.load.Rows[f.mapper.table]
	start, columns := len(rows.Cells), rows.Table.Columns
	if cap(rows.Cells) < start+len(columns) { // append alone would grow a large slice by only a quarter
		rows.Cells = slices.Grow(rows.Cells, start+len(columns))
	}
	rows.Cells = append(rows.Cells, make([]target.Value, len(columns))...)
	f.row, f.hasRow = row{rows, start / len(columns)}, true
	s.rowsMade++
	for _, c := range f.mapper.columns {
		cell, err := f.cell(c, &columns[c.position])
		if err != nil {
			return f.blame(c.expression, err)
		}
		rows.Cells[start+c.position] = cell
	}
	return nil
}

// descend hands each item of a list, or a single value, to a child. Null is no item.
func (f *frame) descend(c *child, depth int) (err error) {
	s := f.session
	if depth > deepest || s.rowsMade > mostRows {
		return f.blame(c.expression, fmt.Errorf("mappers go more than %d deep, or make more than %d rows of one package", deepest, mostRows))
	}
	switch g, m := c.shortcut.items(f); {
	case m != nil && m.isWay:
		linked := g.owner.linked(m)
		for i := 0; i < len(linked) && err == nil; i++ {
			err = s.apply(c.mapper, depth, formula.Of(s.records[linked[i].Position]))
		}
	case m != nil && m.many && m.node != nil:
		table, entry := m.route.Follow(g.value), &s.frame(depth).entry
		for i := 0; i < table.Len() && err == nil; i++ {
			if *entry = (group{s, m.node, table.Entry(i), g.owner}); !entry.value.IsNull() {
				err = s.apply(c.mapper, depth, formula.Of(entry))
			}
		}
	default:
		var items formula.Value
		items, err = f.run(c.expression)
		for item := range items.Items() {
			if err == nil && !item.IsNull() {
				err = s.apply(c.mapper, depth, item)
			}
		}
	}
	return err
}

// graph records which mapper made which row, below which other.
type graph struct {
	top  []*audit.Row
	open []*audit.Row
}

func (g *graph) add(f *frame) (leave func()) {
	from, rows := f.nearestRecord(nil), f.row.rows
	row := &audit.Row{
		Mapper: f.mapper.Name, Table: rows.Table.Name, From: fmt.Sprintf("%s#%d", from.Source.Name, from.Number),
		Values: rows.Table.AppendJSON(nil, rows.Row(f.row.index)),
	}
	if len(g.open) == 0 {
		row.UseCase, g.top = f.session.useCase.name, append(g.top, row)
	} else {
		parent := g.open[len(g.open)-1]
		parent.Children = append(parent.Children, row)
	}
	g.open = append(g.open, row)
	return func() { g.open = g.open[:len(g.open)-1] }
}
