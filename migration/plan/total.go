package plan

import (
	"slices"
	"strings"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/migration/amount"
)

// Total is a control total: the sum of a field over all records, which the sum of some columns must equal.
type Total struct {
	Index   int
	At      Position
	Source  *Source
	Field   *mainframe.Field
	Targets []Column
	// Scale is 2 if the columns count in hundredths of the field's unit.
	Scale int

	route Route
}

func (t *Total) String() string { return t.Source.Name + "." + NameOf(t.Field.Name) }

func (l *loader) totals() {
	for i, f := range l.file.Totals {
		at := l.top.key("totals").item(i)
		source, name := l.field(at.key("source"), f.Source)
		if source == nil {
			continue
		}
		field, err := source.Field(name)
		if !l.check(at.key("source"), err) {
			continue
		}
		if kind := field.Item.Kind; !kind.Numeric() || kind == copybook.Float {
			l.problems.Add(at.key("source").at, "%s is %s, and a control total needs a decimal number", f.Source, kind)
		}
		if len(f.Target) == 0 || f.Scale < 0 || f.Scale > copybook.MaxDigits {
			l.problems.Add(at.at, "a total needs target: TABLE.COLUMN, and its scale is from 0 to %d", copybook.MaxDigits)
		}
		t := &Total{Index: len(l.Totals), At: at.at, Source: source, Field: field, Scale: f.Scale, route: RouteTo(source.Layout.Root(), field)}
		for j, path := range f.Target {
			t.Targets = append(t.Targets, l.column(at.key("target").item(j), path))
		}
		l.Totals, source.Totals = append(l.Totals, t), append(source.Totals, t)
		l.fingerprint(source.Name, field.Path(), t.Targets)
	}
}

func (l *loader) column(at place, path string) Column {
	var known []string
	for _, m := range l.Mappers {
		for _, c := range m.Columns {
			known = append(known, Column{m.Table, c.Name}.String())
		}
	}
	if !slices.Contains(known, path) {
		l.problems.Add(at.at, "no mapper writes %s%s", path, Suggest(path, known))
		return Column{}
	}
	dot := strings.LastIndex(path, ".")
	return Column{path[:dot], path[dot+1:]}
}

// Add adds a record's amounts to a sum. One that is blank or invalid counts as nothing.
func (t *Total) Add(sum *amount.Sum, r *mainframe.Record) { add(sum, r.Root(), t.route) }

func add(sum *amount.Sum, v mainframe.Value, route Route) {
	switch {
	case v.IsTable():
		for i := range v.Len() {
			add(sum, v.Entry(i), route)
		}
	case len(route) > 0:
		add(sum, v.Member(route[0]), route[1:])
	default:
		d, present, _ := v.Decimal()
		if coefficient, fits := d.Coefficient(); present && fits {
			sum.Add(coefficient, d.Scale())
		} else if present {
			_ = sum.AddText(d.String()) // it is a number
		}
	}
}
