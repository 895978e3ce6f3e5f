// Package sqlstore is the SQL that SQLite and PostgreSQL share: every read, and a description of every write.
package sqlstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// Dialect is what differs between databases, apart from Commit.
type Dialect interface {
	// Query runs a statement that only reads.
	Query(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	// Change runs a statement that writes, and scans the one row that it returns, or fails with sql.ErrNoRows.
	Change(ctx context.Context, result any, query string, args ...any) error
	// In completes "column ..." to a test for being in the list that is parameter $1.
	In() string
	// Array makes that parameter from a []int64 or a []string.
	Array(values any) any
	// Merged writes one part of a UNION ALL with the given ORDER BY and LIMIT, so that its rows are read only as needed.
	Merged(query, orderAndLimit string) string
	// Through follows the name of a table, for a planner that has to be told which index to take.
	Through(index string) string
	// Contains tests whether some bytes have others in them.
	Contains(whole, part string) string
}

// Shared implements all of [store.Store] but Commit, Settle and Close.
type Shared struct{ Dialect }

// rowTimeout ends a read on a connection that has gone silent. It holds for each row, since a run may have any size.
const rowTimeout = 15 * time.Second

// all runs a query, and returns what scan makes of each row.
func all[T any](ctx context.Context, s Shared, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(rowTimeout, func() { cancel(context.DeadlineExceeded) })
	defer silence.Stop()
	rows, err := s.Query(ctx, query, args...)
	if err != nil {
		return nil, readFailure(ctx, err)
	}
	defer rows.Close()
	var found []T
	for rows.Next() {
		silence.Reset(rowTimeout)
		found = append(found, *new(T))
		if err := scan(rows, &found[len(found)-1]); err != nil {
			if ctx.Err() == nil && rows.Err() == nil { // so it is the row that is wrong
				err = fmt.Errorf("%w (%w)", store.ErrDamaged, err)
			}
			return nil, readFailure(ctx, err)
		}
	}
	if err := rows.Err(); err != nil {
		return nil, readFailure(ctx, err)
	}
	return found, nil
}

func readFailure(ctx context.Context, err error) error {
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		err = context.DeadlineExceeded // the driver took the silence for a caller who left
	}
	return fmt.Errorf("reading the store: %w", Explain(err))
}

func single[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }

func firstOf[T any](found []T, err error) (*T, error) {
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// statuses is in the order of their stored numbers.
var statuses = []protocol.RunStatus{
	protocol.Running, protocol.Completed, protocol.Failed, protocol.Cancelled, protocol.Compensating, protocol.Stuck, protocol.Paused,
}

func statusNumber(status protocol.RunStatus) int64 { return int64(slices.Index(statuses, status)) }

// Reserve implements [store.Store].
func (s Shared) Reserve(ctx context.Context, counter store.Counter, n int64) (int64, error) {
	var next int64
	err := s.Change(ctx, &next, `UPDATE segno_counters SET next = next + $1 WHERE name = $2 RETURNING next`, n, string(counter))
	if err != nil {
		return 0, fmt.Errorf("reserving ids: %w", err)
	}
	return next - n, nil
}

// Secret implements [store.Store].
func (s Shared) Secret(ctx context.Context) ([]byte, error) { return s.random(ctx, "secret") }

// random returns a setting, which is made at its first use.
func (s Shared) random(ctx context.Context, name string) ([]byte, error) {
	stored, err := all(ctx, s, single[[]byte], `SELECT value FROM segno_settings WHERE name = $1`, name)
	if err != nil {
		return nil, err
	}
	if len(stored) > 0 {
		return stored[0], nil
	}
	made := make([]byte, 32)
	_, _ = rand.Read(made) // it never fails
	err = s.Change(ctx, &made, `INSERT INTO segno_settings (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING value`, name, made)
	if err != nil {
		return nil, fmt.Errorf("storing the store's %s: %w", name, err)
	}
	return made, nil
}

// AddFlow implements [store.Store].
func (s Shared) AddFlow(ctx context.Context, f store.Flow) (bool, error) {
	err := s.Change(ctx, new(int), `INSERT INTO segno_flows (name, version, deployed, model, source) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING RETURNING version`, f.Name, f.Version, f.Deployed, f.Model, f.Source)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("storing flow %s: %w", f.Name, err)
	}
	return true, nil
}

// Flow implements [store.Store].
func (s Shared) Flow(ctx context.Context, name string, version int) (*store.Flow, error) {
	return firstOf(all(ctx, s, func(rows *sql.Rows, f *store.Flow) error {
		return rows.Scan(&f.Name, &f.Version, &f.Deployed, &f.Model, &f.Source)
	}, `SELECT name, version, deployed, model, source FROM segno_flows WHERE name = $1 AND version = $2`, name, version))
}

// Latest implements [store.Store].
func (s Shared) Latest(ctx context.Context, name string) (int, error) {
	versions, err := all(ctx, s, single[int], `SELECT coalesce(max(version), 0) FROM segno_flows WHERE name = $1`, name)
	if err != nil {
		return 0, err
	}
	return versions[0], nil
}

// Flows implements [store.Store].
func (s Shared) Flows(ctx context.Context) ([]store.Flow, error) {
	return all(ctx, s, func(rows *sql.Rows, f *store.Flow) error { return rows.Scan(&f.Name, &f.Version, &f.Deployed) },
		`SELECT name, version, deployed FROM segno_flows
		WHERE (name, version) IN (SELECT name, max(version) FROM segno_flows GROUP BY name) ORDER BY name`)
}

// Records implements [store.Store].
func (s Shared) Records(ctx context.Context, kind string, keys store.KeyRange) ([]store.Record, error) {
	query, args := `SELECT kind, key, version, data FROM segno_records WHERE kind = $1 AND key >= $2`, []any{kind, keys.From}
	if keys.To != "" {
		query, args = query+` AND key < $3`, append(args, keys.To)
	}
	if query += ` ORDER BY key`; keys.Limit > 0 {
		query += ` LIMIT ` + strconv.Itoa(keys.Limit)
	}
	return all(ctx, s, func(rows *sql.Rows, r *store.Record) error { return rows.Scan(&r.Kind, &r.Key, &r.Version, &r.Data) }, query, args...)
}
