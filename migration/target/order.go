package target

import (
	"slices"
	"strings"
)

// Order is the sequence in which tables are written, so that a row comes after those that it refers to.
type Order struct {
	sequence  []int
	loops     [][]loop // of each table
	unordered bool
}

// loop is a reference that may point to a row which comes later. Such a row is inserted without it, and then updated.
type loop struct {
	columns  []int
	keys     []int  // that the columns refer to, if they are in the same table
	nullable []int  // those of the columns that can be left out
	carried  []int  // nullable, and then the table's key
	update   *Table // which has the carried columns
}

// NewOrder orders tables, which have only the columns that are written.
func NewOrder(tables []*Table) *Order {
	o := &Order{loops: make([][]loop, len(tables))}
	waiting := make([]int, len(tables))
	for i := range waiting {
		waiting[i] = i
	}
	unmet := func(t *Table) (references []Reference) {
		for _, r := range t.References {
			isWaiting := slices.ContainsFunc(waiting, func(i int) bool { return strings.EqualFold(tables[i].Name, r.Table) })
			if isWaiting && t.Positions(r.Columns) != nil {
				references = append(references, r)
			}
		}
		return references
	}
	for len(waiting) > 0 {
		next := slices.MinFunc(waiting, func(a, b int) int {
			return tables[a].hindrance(unmet(tables[a])) - tables[b].hindrance(unmet(tables[b]))
		})
		for _, r := range unmet(tables[next]) {
			if l, closable := tables[next].loop(r); closable {
				o.loops[next] = append(o.loops[next], l)
			} else {
				o.unordered = true
			}
		}
		o.sequence = append(o.sequence, next)
		waiting = slices.DeleteFunc(waiting, func(i int) bool { return i == next })
	}
	return o
}

// hindrance ranks how badly a table can be written before those that it refers to.
func (t *Table) hindrance(references []Reference) (worst int) {
	for _, r := range references {
		switch _, closable := t.loop(r); {
		case strings.EqualFold(r.Table, t.Name):
		case closable:
			worst = max(worst, 1)
		case r.Deferrable:
			worst = max(worst, 2)
		default:
			worst = 3
		}
	}
	return worst
}

func (t *Table) loop(r Reference) (l loop, closable bool) {
	key := t.Positions(t.Key)
	l.columns = t.Positions(r.Columns)
	if strings.EqualFold(r.Table, t.Name) {
		l.keys = t.Positions(r.Keys)
	}
	l.nullable = slices.DeleteFunc(slices.Clone(l.columns), func(i int) bool { return t.Columns[i].Required || slices.Contains(key, i) })
	l.carried, l.update = slices.Concat(l.nullable, key), &Table{Name: t.Name, Key: t.Key}
	for _, i := range l.carried {
		l.update.Columns = append(l.update.Columns, t.Columns[i])
	}
	return l, key != nil && len(l.nullable) > 0
}

// Change arranges rows, which are indexed as the tables were, and leaves them as they are.
func (o *Order) Change(rows []Rows) Change {
	change := Change{Unordered: o.unordered}
	for _, i := range o.sequence {
		insert := rows[i]
		if len(o.loops[i]) > 0 {
			insert.Cells = slices.Clone(insert.Cells)
		}
		for _, l := range o.loops[i] {
			if update := l.open(rows[i], insert); len(update.Cells) > 0 {
				change.Updates = append(change.Updates, update)
			}
		}
		if len(insert.Cells) > 0 {
			change.Inserts = append(change.Inserts, insert)
		}
	}
	return change
}

// open takes each reference to a later row out of insert, a copy of rows, and returns the updates that put them back.
func (l loop) open(rows, insert Rows) Rows {
	update, later := Rows{Table: l.update}, map[string]bool{}
	for i := rows.Len() - 1; i >= 0; i-- {
		row := rows.Row(i)
		if key := KeyOf(row, l.columns); key.Kind != Null && (l.keys == nil || later[key.plain()]) {
			for _, column := range l.carried {
				update.Cells = append(update.Cells, row[column])
			}
			for _, column := range l.nullable {
				insert.Row(i)[column] = Value{}
			}
		}
		if l.keys != nil {
			later[KeyOf(row, l.keys).plain()] = true
		}
	}
	return update
}

// plain makes a number and its text the same, as they are to a reference between columns of those types.
func (v Value) plain() string { return string(v.Append(nil)) }
