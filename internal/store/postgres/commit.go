package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/sqlstore"
)

const codeFenced = "SG001" // raised by segno_fence

// write is one kind of change, as a statement that takes an array for each column.
type write struct {
	sqlstore.Write
	columns []sqlstore.Column
	query   string
}

func render(w sqlstore.Write) write {
	r := write{Write: w, columns: w.Columns()}
	arrays := make([]string, len(r.columns))
	for i, column := range r.columns {
		kind := "bytea"
		if column.Int != nil {
			kind = "bigint"
		} else if column.Text != nil {
			kind = "text"
		}
		arrays[i] = fmt.Sprintf("unnest($%d::%s[]) AS %s", i+1, kind, column.Name)
	}
	rows := "SELECT " + strings.Join(arrays, ", ")
	matching := "(" + rows + ") AS given WHERE " + sqlstore.Pairs(w.Key, "stored.%[1]s = given.%[1]s", " AND ")
	switch w.Op {
	case sqlstore.Update:
		r.query = "UPDATE " + w.Table + " AS stored SET " + sqlstore.Pairs(w.Others, "%[1]s = given.%[1]s", ", ") + " FROM " + matching
	case sqlstore.Delete:
		r.query = "DELETE FROM " + w.Table + " AS stored USING " + matching
	default:
		r.query = "INSERT INTO " + w.Table + " (" + sqlstore.Pairs(r.columns, "%s", ", ") + ") " + rows + w.OnConflict()
	}
	return r
}

func (w *write) arrays(batch *store.Batch, rows int) []any {
	arrays := make([]any, len(w.columns))
	for i, column := range w.columns {
		switch {
		case column.Int != nil:
			arrays[i] = collect(batch, rows, column.Int)
		case column.Text != nil:
			arrays[i] = collect(batch, rows, column.Text)
		default:
			arrays[i] = collect(batch, rows, column.Blob)
		}
	}
	return arrays
}

func collect[T any](batch *store.Batch, rows int, get func(*store.Batch, int) T) []T {
	values := make([]T, rows)
	for row := range values {
		values[row] = get(batch, row)
	}
	return values
}

// Commit implements [store.Store].
func (s *Store) Commit(ctx context.Context, batch *store.Batch) error {
	s.fenced.Lock()
	defer s.fenced.Unlock()
	if batch.Empty() {
		return s.checkFence(ctx)
	}
	statements := s.behindFence()
	for i := range s.writes {
		if w := &s.writes[i]; w.Rows(batch) > 0 {
			statements.Queue(w.query, w.arrays(batch, w.Rows(batch))...)
		}
	}
	return s.fencedOutcome(s.transactErasing(ctx, statements, len(batch.ErasedEntries)))
}

func (s *Store) behindFence() *pgx.Batch {
	var batch pgx.Batch
	batch.Queue(`SELECT segno_fence($1, $2)`, int64(s.node), s.epoch)
	return &batch
}

// fencedOutcome takes the end of a transaction behind the fence. After any error it may still land.
func (s *Store) fencedOutcome(err error) error {
	if err == nil {
		return nil
	}
	s.doubtful = true
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == codeFenced {
		return store.ErrFenced
	}
	return fmt.Errorf("writing to the store: %w", err)
}

// checkFence takes no lock, and so costs no write to disk.
func (s *Store) checkFence(ctx context.Context) error {
	var holds bool
	var batch pgx.Batch
	batch.Queue(`SELECT EXISTS (SELECT FROM segno_fences WHERE node = $1)`, int64(s.node)).
		QueryRow(func(row pgx.Row) error { return row.Scan(&holds) })
	if err := s.transact(ctx, &batch); err != nil {
		return fmt.Errorf("reading the store: %w", err)
	}
	if !holds {
		return store.ErrFenced
	}
	return nil
}

// Settle implements [store.Store]. Once the epoch is raised, a commit that is still on its way fails at the fence.
func (s *Store) Settle(ctx context.Context) error {
	s.fenced.Lock()
	defer s.fenced.Unlock()
	return s.settle(ctx)
}

func (s *Store) settle(ctx context.Context) error {
	if !s.doubtful {
		return nil
	}
	// Each try asks for an epoch of its own, so one that lands late can't undo a later one.
	s.epoch++
	var raised bool
	batch := durably()
	batch.Queue(`SELECT segno_seize($1)`, int64(s.node))
	batch.Queue(`UPDATE segno_fences SET epoch = greatest(epoch, $2) WHERE node = $1`, int64(s.node), s.epoch).
		Exec(func(tag pgconn.CommandTag) error { raised = tag.RowsAffected() == 1; return nil })
	if err := s.transact(ctx, batch); err != nil {
		return fmt.Errorf("raising the epoch: %w", err)
	}
	if !raised {
		return store.ErrFenced
	}
	s.doubtful = false
	return nil
}
