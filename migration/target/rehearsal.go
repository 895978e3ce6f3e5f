package target

import (
	"context"
	"slices"
	"sync"

	"github.com/segno-flow/segno/migration/amount"
)

// Rehearsal is a Target that keeps only counts and sums.
type Rehearsal struct {
	model   Target
	counter Counter

	mu     sync.Mutex
	ledger []Entry
	held   tally
}

type tally map[string]*measured

type measured struct {
	table *Table
	Measure
}

func (t tally) of(table *Table) *measured {
	if t[table.Name] == nil {
		t[table.Name] = &measured{table, Measure{Sums: make([]amount.Sum, len(table.Columns))}}
	}
	return t[table.Name]
}

// NewRehearsal returns a rehearsal with the tables of a model, which it only describes, or with any if that is nil.
func NewRehearsal(model Target) *Rehearsal { return &Rehearsal{model: model, held: tally{}} }

// Describe implements [Target].
func (r *Rehearsal) Describe(ctx context.Context, table string) (*Table, error) {
	if r.model == nil {
		return &Table{Name: table, Schemaless: true}, nil
	}
	return r.model.Describe(ctx, table)
}

// Ledger implements [Target].
func (r *Rehearsal) Ledger(context.Context, string) ([]Entry, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.ledger), nil
}

// Measure implements [Target].
func (r *Rehearsal) Measure(_ context.Context, table string, columns []Summed) (Measure, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := Measure{Sums: make([]amount.Sum, len(columns))}
	if held := r.held[table]; held != nil {
		m.Rows = held.Rows
		for i, c := range columns {
			m.Sums[i] = held.Sums[held.table.Position(c.Column)]
		}
	}
	return m, nil
}

// Prepare implements [Target].
func (*Rehearsal) Prepare(context.Context) error { return nil }

// Reserve implements [Target].
func (r *Rehearsal) Reserve(_ context.Context, table *Table, n int) ([]int64, error) {
	return r.counter.Reserve(table.Name, n, func() (int64, error) { return 0, nil })
}

// Begin implements [Target].
func (r *Rehearsal) Begin(_ context.Context, entry Entry) (Batch, error) {
	return &rehearsed{r, entry, tally{}}, nil
}

// Close leaves the model open.
func (*Rehearsal) Close() error { return nil }

type rehearsed struct {
	*Rehearsal
	entry Entry
	added tally
}

func (b *rehearsed) Write(_ context.Context, change Change) error {
	for _, rows := range change.Inserts {
		m := b.added.of(rows.Table)
		m.Rows += int64(rows.Len())
		for i, v := range rows.Cells {
			if v.Kind == Number || looksNumeric(v.Text) {
				_ = v.AddTo(&m.Sums[i%len(m.Sums)]) // a text that only looks so is in no control total
			}
		}
	}
	return nil
}

func looksNumeric(text string) bool {
	for i, c := range text {
		if (c < '0' || c > '9') && c != '.' && (c != '-' || i > 0) {
			return false
		}
	}
	return text != ""
}

func (b *rehearsed) Commit(context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.ContainsFunc(b.ledger, func(e Entry) bool { return e.Batch == b.entry.Batch }) {
		return ErrWritten
	}
	b.ledger = append(b.ledger, b.entry)
	for _, added := range b.added {
		held := b.held.of(added.table)
		held.Rows += added.Rows
		for i, sum := range added.Sums {
			held.Sums[i] = held.Sums[i].Plus(sum)
		}
	}
	return nil
}

func (*rehearsed) Close() {}
