package sqlstore

import (
	"context"
	"database/sql"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// Labels implements [store.Store].
func (s Shared) Labels(ctx context.Context, runs []protocol.RunID) ([]store.Label, error) {
	return all(ctx, s, func(rows *sql.Rows, l *store.Label) error { return rows.Scan((*int64)(&l.Run), &l.Pair) },
		`SELECT run, pair FROM segno_labels WHERE run `+s.In(), s.ids(runs))
}

func labelWrites() []Write {
	set := table[store.Label](func(b *store.Batch) []store.Label { return b.Labelled })
	unset := table[store.Label](func(b *store.Batch) []store.Label { return b.Unlabelled })
	key := func(t table[store.Label]) []Column {
		return []Column{t.int("run", func(l *store.Label) int64 { return int64(l.Run) }), t.text("pair", func(l *store.Label) string { return l.Pair })}
	}
	return []Write{
		set.write(Upsert, "segno_labels", key(set),
			set.text("flow", func(l *store.Label) string { return l.Flow }),
			set.int("status", func(l *store.Label) int64 { return statusNumber(l.Status) }),
			set.int("started", func(l *store.Label) int64 { return l.Started })),
		unset.write(Delete, "segno_labels", key(unset)),
	}
}
