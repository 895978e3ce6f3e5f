package rules

import (
	"strings"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/target"
)

// record is a record as expressions see it. Its fields are decoded only when they are read.
type record struct {
	group
	*pack.Record
	fate     int
	mappedBy []mapping
}

// mapping is a mapper that has taken a record, and the row that it made, if it makes one.
type mapping struct {
	*mapper
	row int
}

// group is a record's whole layout, a group in it, or an entry of a table.
type group struct {
	session *Session
	node    *node
	value   mainframe.Value
	owner   *record
}

// Field implements [formula.Record].
func (g *group) Field(name string) (formula.Value, error) {
	m, err := g.node.member(name)
	if err != nil {
		return formula.Value{}, err
	}
	if m.isWay {
		linked := g.owner.linked(m)
		one := func(i int) formula.Value { return formula.Of(g.session.records[linked[i].Position]) }
		switch {
		case m.many:
			return formula.List(len(linked), one), nil
		case len(linked) == 0:
			return formula.Value{}, nil
		}
		return one(0), nil
	}
	switch v := m.route.Follow(g.value); {
	case m.condition != nil:
		if v.Field().Item.Kind.Numeric() { // an invalid number is neither in a range nor outside it
			_, err = g.elementary(v)
		}
		return formula.Bool(m.condition.Holds(v)), err
	case m.many:
		return formula.List(v.Len(), func(i int) formula.Value {
			entry, invalid := g.part(m, v.Entry(i))
			if err == nil {
				err = invalid
			}
			return entry
		}), err
	default:
		return g.part(m, v)
	}
}

func (r *record) linked(m *member) []*pack.Record {
	if m.isBack {
		return r.Backs[m.way]
	}
	return r.Links[m.way]
}

func (g *group) part(m *member, v mainframe.Value) (formula.Value, error) {
	if m.node == nil {
		return g.elementary(v)
	}
	if v.IsNull() {
		return formula.Value{}, nil
	}
	return formula.Of(&group{g.session, m.node, v, g.owner}), nil
}

func (g *group) elementary(v mainframe.Value) (formula.Value, error) {
	cell, width, err := g.cell(v)
	if width > 0 && cell.Kind == target.Number {
		return formula.Padded(cell.Int, uint8(width)), nil
	} else if width > 0 {
		return formula.Number(string(appendPadded(nil, cell, width)))
	}
	return valueOf(cell), err
}

// cell reads an elementary value. A whole number that is not negative comes with the digits of its picture.
func (g *group) cell(v mainframe.Value) (cell target.Value, width int, err error) {
	s, item := g.session, v.Field().Item
	switch {
	case !item.Kind.Numeric() || item.Kind == copybook.Float:
		if s.scratch, err = v.AppendText(s.scratch[:0]); err != nil || v.Offset() < 0 {
			break
		}
		if cell = (target.Value{Kind: target.Text, Text: s.keep(s.scratch)}); item.Kind == copybook.Float {
			float, _ := formula.Number(cell.Text)
			cell, err = cellOf(float)
		}
	default:
		d, present, invalid := v.Decimal()
		if err = invalid; present {
			if cell = numberCell(d); item.Scale == 0 && d.Sign() >= 0 {
				width = item.Digits
			}
		}
	}
	if err != nil {
		fault := g.owner.Invalid(err)
		return target.Value{}, 0, &fault
	}
	return cell, width, nil
}

// keep returns a copy of text in memory that many texts share, which spares an allocation for each.
func (s *Session) keep(text []byte) string {
	const block = 64 << 10
	if s.texts.Cap()-s.texts.Len() < len(text) {
		s.texts = strings.Builder{}
		s.texts.Grow(max(block, len(text)))
	}
	start := s.texts.Len()
	s.texts.Write(text)
	return s.texts.String()[start:]
}
