package sqlstore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/segno-flow/segno/internal/store"
)

// Op is what a [Write] does with its rows.
type Op uint8

// The ops.
const (
	Insert Op = iota
	Upsert
	Update
	Delete
)

// Write is one kind of change that a batch may hold, for each dialect to turn into its fastest statement.
type Write struct {
	Op     Op
	Table  string
	Key    []Column
	Others []Column
	Rows   func(*store.Batch) int
}

// Columns returns the key, then the others.
func (w Write) Columns() []Column { return slices.Concat(w.Key, w.Others) }

// Column gives the values of one column. One of its functions is set.
type Column struct {
	Name string
	Int  func(b *store.Batch, row int) int64
	Text func(b *store.Batch, row int) string
	Blob func(b *store.Batch, row int) []byte
}

// table picks one list of rows from a batch.
type table[T any] func(*store.Batch) []T

func (t table[T]) write(op Op, name string, key []Column, others ...Column) Write {
	return Write{Op: op, Table: name, Key: key, Others: others, Rows: func(b *store.Batch) int { return len(t(b)) }}
}

func (t table[T]) int(name string, get func(*T) int64) Column {
	return Column{Name: name, Int: func(b *store.Batch, row int) int64 { return get(&t(b)[row]) }}
}

func (t table[T]) text(name string, get func(*T) string) Column {
	return Column{Name: name, Text: func(b *store.Batch, row int) string { return get(&t(b)[row]) }}
}

func (t table[T]) blob(name string, get func(*T) []byte) Column {
	return Column{Name: name, Blob: func(b *store.Batch, row int) []byte {
		if data := get(&t(b)[row]); data != nil {
			return data
		}
		return []byte{} // drivers take nil for NULL
	}}
}

// Writes lists all that a commit may write.
func Writes() []Write {
	parts := table[store.Part](func(b *store.Batch) []store.Part { return b.Parts })
	pages := table[store.Page](func(b *store.Batch) []store.Page { return b.Pages })
	entries := table[store.Entry](func(b *store.Batch) []store.Entry { return b.Entries })
	records := table[store.Record](func(b *store.Batch) []store.Record { return b.Records })
	dropped := table[store.Record](func(b *store.Batch) []store.Record { return b.Dropped })
	return slices.Concat([]Write{
		runs(Insert, 10, func(b *store.Batch) []store.Run { return b.Created }),
		runs(Update, 2, func(b *store.Batch) []store.Run { return b.Advanced }),
		runs(Update, 6, func(b *store.Batch) []store.Run { return b.Moved }),
		parts.write(Upsert, "segno_parts",
			[]Column{
				parts.int("run", func(p *store.Part) int64 { return int64(p.Run) }),
				parts.int("number", func(p *store.Part) int64 { return int64(p.Number) }),
			},
			parts.blob("data", func(p *store.Part) []byte { return p.Data })),
		pages.write(Insert, "segno_pages",
			[]Column{
				pages.int("run", func(p *store.Page) int64 { return int64(p.Run) }),
				pages.int("last", func(p *store.Page) int64 { return int64(p.Last) }),
			},
			pages.blob("data", func(p *store.Page) []byte { return p.Data })),
		entries.write(Insert, "segno_log",
			[]Column{entries.int("id", func(e *store.Entry) int64 { return e.ID })},
			entries.blob("data", func(e *store.Entry) []byte { return e.Data })),
		tickets(Insert, func(b *store.Batch) []store.Ticket { return b.Enqueued }),
		tickets(Delete, func(b *store.Batch) []store.Ticket { return b.Dequeued }),
		records.write(Upsert, "segno_records", recordKey(records),
			records.int("version", func(r *store.Record) int64 { return r.Version }),
			records.blob("data", func(r *store.Record) []byte { return r.Data })),
		dropped.write(Delete, "segno_records", recordKey(dropped)),
	}, labelWrites(), fileWrites(), erasureWrites())
}

func recordKey(t table[store.Record]) []Column {
	return []Column{
		t.text("kind", func(r *store.Record) string { return r.Kind }),
		t.text("key", func(r *store.Record) string { return r.Key }),
	}
}

// runs writes the first n columns of runs, which are in the order of how often they change. Naming no more than
// it must keeps an update away from the indexes.
func runs(op Op, n int, t table[store.Run]) Write {
	columns := []Column{
		t.blob("state", func(r *store.Run) []byte { return r.State }),
		t.blob("tail", func(r *store.Run) []byte { return r.Tail }),
		t.int("status", func(r *store.Run) int64 { return statusNumber(r.Status) }),
		t.int("ended", func(r *store.Run) int64 { return r.Ended }),
		t.int("wake", func(r *store.Run) int64 { return r.Wake }),
		t.int("version", func(r *store.Run) int64 { return int64(r.Version) }),
		t.text("flow", func(r *store.Run) string { return r.Flow }),
		t.text("key", func(r *store.Run) string { return r.Key }),
		t.int("started", func(r *store.Run) int64 { return r.Started }),
		t.int("parent", func(r *store.Run) int64 { return int64(r.Parent) }),
	}
	return t.write(op, "segno_runs", []Column{t.int("id", func(r *store.Run) int64 { return int64(r.ID) })}, columns[:n]...)
}

func tickets(op Op, t table[store.Ticket]) Write {
	return t.write(op, "segno_tickets", []Column{
		t.text("queue", func(k *store.Ticket) string { return k.Queue }),
		t.int("rank", func(k *store.Ticket) int64 { return int64(k.Rank) }),
		t.int("due", func(k *store.Ticket) int64 { return k.Due }),
		t.int("run", func(k *store.Ticket) int64 { return int64(k.Run) }),
		t.int("node", func(k *store.Ticket) int64 { return int64(k.Node) }),
	})
}

// Pairs joins a format, in which %[1]s is a column's name, for each of the columns.
func Pairs(columns []Column, format, separator string) string {
	pairs := make([]string, len(columns))
	for i, c := range columns {
		pairs[i] = fmt.Sprintf(format, c.Name)
	}
	return strings.Join(pairs, separator)
}

// OnConflict returns what turns the write's INSERT into an upsert, if it is one.
func (w Write) OnConflict() string {
	if w.Op != Upsert {
		return ""
	}
	if len(w.Others) == 0 {
		return " ON CONFLICT DO NOTHING"
	}
	return " ON CONFLICT (" + Pairs(w.Key, "%s", ", ") + ") DO UPDATE SET " + Pairs(w.Others, "%[1]s = excluded.%[1]s", ", ")
}
