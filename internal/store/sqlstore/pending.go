package sqlstore

import (
	"context"
	"database/sql"

	"github.com/segno-flow/segno/internal/store"
)

// inShards tests a run's id against the mask that is parameter $1.
func inShards(column string) string {
	return `substr($1, CAST(` + column + ` & 255 AS integer) + 1, 1) = 'y'`
}

func mask(shards *store.Shards) string {
	var letters [len(shards)]byte
	for i, in := range shards {
		letters[i] = 'n'
		if in {
			letters[i] = 'y'
		}
	}
	return string(letters[:])
}

// Queues implements [store.Store]. It hops from one name to the next, so a backlog's depth costs nothing.
func (s Shared) Queues(ctx context.Context) ([]string, error) {
	return all(ctx, s, single[string], `WITH RECURSIVE names (name) AS (
			SELECT min(queue) FROM segno_tickets
			UNION ALL SELECT (SELECT min(queue) FROM segno_tickets WHERE queue > name) FROM names WHERE name IS NOT NULL
		) SELECT name FROM names WHERE name IS NOT NULL`)
}

// Backlogs implements [store.Store].
func (s Shared) Backlogs(ctx context.Context, queues []string) ([]store.Backlog, error) {
	where, args := "", []any(nil)
	if len(queues) > 0 {
		where, args = ` WHERE queue `+s.In(), []any{s.Array(queues)}
	}
	return all(ctx, s, func(rows *sql.Rows, b *store.Backlog) error { return rows.Scan(&b.Queue, &b.Tickets, &b.Oldest) },
		`SELECT queue, count(*), min(due) FROM segno_tickets`+where+` GROUP BY queue ORDER BY queue`, args...)
}

// Tickets implements [store.Store].
func (s Shared) Tickets(ctx context.Context, shards store.Shards, queue string, after store.Place, limit int) ([]store.Place, error) {
	return all(ctx, s, func(rows *sql.Rows, p *store.Place) error {
		return rows.Scan(&p.Rank, &p.Due, (*int64)(&p.Run), &p.Node)
	},
		`SELECT rank, due, run, node FROM segno_tickets
		WHERE `+inShards("run")+` AND queue = $2 AND (rank, due, run, node) > ($3, $4, $5, $6)
		ORDER BY rank, due, run, node LIMIT $7`,
		mask(&shards), queue, int64(after.Rank), after.Due, int64(after.Run), int64(after.Node), limit)
}

// Wakes implements [store.Store].
func (s Shared) Wakes(ctx context.Context, shards store.Shards, after store.Wake, until int64, limit int) ([]store.Wake, error) {
	// Two ranges, because SQLite would walk all runs of the same time to find the next id.
	const wakes = `SELECT wake, id FROM segno_runs WHERE wake > 0 AND `
	return all(ctx, s, func(rows *sql.Rows, w *store.Wake) error { return rows.Scan(&w.At, (*int64)(&w.Run)) },
		`SELECT * FROM (`+wakes+inShards("id")+` AND wake = $2 AND id > $3 AND wake <= $4 ORDER BY wake, id LIMIT $5) AS same
		UNION ALL SELECT * FROM (`+wakes+inShards("id")+` AND wake > $2 AND wake <= $4 ORDER BY wake, id LIMIT $5) AS later
		ORDER BY wake, id LIMIT $5`,
		mask(&shards), after.At, int64(after.Run), until, limit)
}
