package rules

import (
	"regexp"
	"strconv"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration/target"
)

// shortcut evaluates the most common forms of expression without allocating: SOURCE.NAME, item.NAME and parent.NAME,
// and such a field as the argument of parseDate or as the key of a code table. Where it doesn't apply, or meets
// anything unusual, the expression's program gives the result or the error.
type shortcut struct {
	name    string
	source  *source
	member  *member
	ofItem  bool
	columns []int // for parent: the position of the name in each table

	date  *datePattern
	codes *lookup
}

var (
	plainForm = regexp.MustCompile(`^\s*(\w+)\.(\w+)\s*$`)
	dateForm  = regexp.MustCompile(`^\s*parseDate\((\w+\.\w+), *"([\w ./:-]+)"(?:, *(\d{4}))?\)\s*$`)
	codeForm  = regexp.MustCompile(`^\s*(\w+)\[(\w+\.\w+)\]\s*$`)
)

func (r *Rules) shortcut(e *expression) (s shortcut) {
	if e == nil {
		return s
	}
	field := e.Text
	if parts := dateForm.FindStringSubmatch(e.Text); parts != nil {
		first, _ := strconv.Atoi(parts[3])
		field, s.date = parts[1], &datePattern{parts[2], first, parts[3] != ""}
	} else if parts := codeForm.FindStringSubmatch(e.Text); parts != nil && r.globals[parts[1]].lookup != nil {
		field, s.codes = parts[2], r.globals[parts[1]].lookup
	}
	names := plainForm.FindStringSubmatch(field)
	if names == nil {
		return shortcut{}
	}
	s.name, s.source, s.ofItem = names[2], r.globals[names[1]].source, names[1] == "item"
	if s.source != nil {
		s.member = s.source.node.members[s.name]
	}
	for i := 0; i < len(r.Tables) && names[1] == "parent" && field == e.Text; i++ {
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

// items returns the link or the table that the whole expression is, or nil.
func (s *shortcut) items(f *frame) (*group, *member) {
	if s.date != nil || s.codes != nil {
		return nil, nil
	}
	return s.find(f)
}

// cell evaluates a column, and fits the value to it.
func (f *frame) cell(c *column, to *target.Column) (target.Value, error) {
	s := f.session
	if g, m := c.shortcut.find(f); m.plain() {
		cell, width, err := g.cell(m.route.Follow(g.value))
		switch date, codes := c.shortcut.date, c.shortcut.codes; {
		case err != nil:
			return cell, err
		case date != nil:
			if t, present, err := date.parse(cell); present && err == nil {
				return s.fitTime(t, to)
			}
		case codes != nil:
			if v, found := codes.code(cell); found {
				return s.fitValue(v, to)
			}
		default:
			return s.fit(cell, width, to)
		}
	}
	if cell, found := f.parentCell(c.shortcut.columns); found {
		return s.fit(cell, 0, to)
	}
	v, err := c.program.Run(f)
	if err != nil {
		return target.Value{}, err
	}
	return s.fitValue(v, to)
}

func (f *frame) parentCell(positions []int) (_ target.Value, found bool) {
	for at := f.outer; at != nil && positions != nil; at = at.outer {
		if at.hasRow {
			if i := positions[at.mapper.table]; i >= 0 {
				return at.row.rows.Row(at.row.index)[i], true
			}
			break
		}
	}
	return target.Value{}, false
}

// code finds a field's value in a code table.
func (l *lookup) code(cell target.Value) (v formula.Value, found bool) {
	switch cell.Kind {
	case target.Text:
		v, found = l.codes[cell.Text]
	case target.Number:
		var buffer [24]byte
		v, found = l.numbers[string(cell.Append(buffer[:0]))]
	}
	return v, found
}
