package target

import (
	"context"
	"errors"
)

// Load is the rows of some packages, table by table.
type Load struct {
	Rows []Rows
	// ends has, for each package, how many rows each table had once the package was in.
	ends []int32
}

// NewLoad returns an empty load for the tables.
func NewLoad(tables []*Table) *Load {
	l := &Load{}
	for _, t := range tables {
		l.Rows = append(l.Rows, Rows{Table: t})
	}
	l.Reset()
	return l
}

// Reset empties the load, and keeps its memory.
func (l *Load) Reset() {
	l.ends = append(l.ends[:0], make([]int32, len(l.Rows))...)
	l.Undo()
}

// Packages returns how many packages have ended.
func (l *Load) Packages() int { return len(l.ends)/len(l.Rows) - 1 }

// End makes a package of the rows that were added since the last.
func (l *Load) End() {
	for _, rows := range l.Rows {
		l.ends = append(l.ends, int32(rows.Len()))
	}
}

// Undo drops the rows that were added since the last package ended.
func (l *Load) Undo() {
	for i := range l.Rows {
		rows := &l.Rows[i]
		rows.Cells = rows.Cells[:l.start(l.Packages(), i)*len(rows.Table.Columns)]
	}
}

func (l *Load) start(pack, table int) int { return int(l.ends[pack*len(l.Rows)+table]) }

// Open returns the rows that were added to a table since the last package ended.
func (l *Load) Open(table int) Rows {
	return l.Rows[table].Slice(l.start(l.Packages(), table), l.Rows[table].Len())
}

// Of returns the rows of some packages.
func (l *Load) Of(from, to int) []Rows {
	rows := make([]Rows, len(l.Rows))
	for i := range rows {
		rows[i] = l.Rows[i].Slice(l.start(from, i), l.start(to, i))
	}
	return rows
}

// packagesAtOnce weighs the cost of a write against that of repeating it to find a bad package.
const packagesAtOnce = 512

// Write writes each package whole or not at all, and returns why some were refused. It finds those by halving.
func (l *Load) Write(ctx context.Context, batch Batch, order *Order) (map[int]*Refusal, error) {
	refused := map[int]*Refusal{}
	var write func(from, to int) error
	write = func(from, to int) error {
		change := order.Change(l.Of(from, to))
		if len(change.Inserts) == 0 {
			return nil
		}
		err := batch.Write(ctx, change)
		refusal, isRefusal := errors.AsType[*Refusal](err)
		switch middle := (from + to) / 2; {
		case !isRefusal:
			return err
		case middle == from:
			refused[from] = refusal
			return nil
		default:
			if err := write(from, middle); err != nil {
				return err
			}
			return write(middle, to)
		}
	}
	for from := 0; from < l.Packages(); from += packagesAtOnce {
		if err := write(from, min(from+packagesAtOnce, l.Packages())); err != nil {
			return nil, err
		}
	}
	return refused, nil
}
