// Package sqlite writes a migration into an existing SQLite database, with prepared inserts of many rows each.
package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"
	"sync/atomic"

	_ "modernc.org/sqlite" // the driver

	"github.com/segno-flow/segno/migration/internal/database"
	"github.com/segno-flow/segno/migration/target"
)

const ledger = "segno_migration_ledger"

// Target is a SQLite file. Its foreign keys are upheld, and its journal mode is left as it is.
type Target struct {
	db      *sql.DB
	counter target.Counter
	keys    atomic.Pointer[foreignKeys]

	turn       sync.RWMutex // a batch holds it from start to end, and it guards the fields below
	writer     driver.Conn  // without database/sql, which would check each argument again
	statements map[statementKey]driver.Stmt
	arguments  []driver.NamedValue
	enforcing  bool // its foreign keys
}

// Open opens a database, which must exist.
func Open(path string) (*Target, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("the target %s: %w; create it with its tables first, or give the plan a schema", path, errors.Unwrap(err))
	}
	name, err := database.SQLite(path, "foreign_keys(OFF)", "cache_size(-131072)", "temp_store(MEMORY)")
	if err != nil {
		return nil, err
	}
	t := &Target{statements: map[statementKey]driver.Stmt{}}
	if t.db, err = sql.Open("sqlite", name); err == nil {
		t.writer, err = t.db.Driver().Open(name)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the target %s: %w", path, err)
	}
	return t, nil
}

// Close implements [target.Target].
func (t *Target) Close() error {
	for _, statement := range t.statements {
		_ = statement.Close() // it would only repeat its last error
	}
	return errors.Join(t.writer.Close(), t.db.Close())
}

var ownTransaction = regexp.MustCompile(`(?im)^\s*(BEGIN( +\w+){0,2} *;|PRAGMA\b)`)

// Run implements [target.Scripted], in one transaction unless the script has its own, or a pragma. It leaves the
// writer's connection as it is.
func (t *Target) Run(ctx context.Context, script string) error {
	t.turn.Lock()
	defer t.turn.Unlock()
	t.keys.Store(nil)
	conn, err := t.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if !ownTransaction.MatchString(script) {
		script = "BEGIN;\n" + script + "\n;COMMIT"
	}
	if _, err = conn.ExecContext(ctx, script); err != nil {
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK") // the error may have ended the transaction
	}
	return err
}

// Prepare implements [target.Target].
func (t *Target) Prepare(ctx context.Context) error {
	return t.Run(ctx, `CREATE TABLE IF NOT EXISTS `+ledger+` (
		plan TEXT NOT NULL, batch TEXT NOT NULL, migration TEXT NOT NULL, attempt TEXT NOT NULL,
		written TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, PRIMARY KEY (plan, batch)) WITHOUT ROWID`)
}

// Ledger implements [target.Target].
func (t *Target) Ledger(ctx context.Context, plan string) (entries []target.Entry, err error) {
	if table, err := t.Describe(ctx, ledger); table == nil {
		return nil, err
	}
	e := target.Entry{Plan: plan}
	err = t.each(ctx, `SELECT batch, migration, attempt FROM `+ledger+` WHERE plan = ?`, []any{plan},
		[]any{&e.Batch, &e.Migration, &e.Attempt}, func() error { entries = append(entries, e); return nil })
	return entries, err
}

// Reserve implements [target.Target]. It counts on from the highest id that the table has, or ever had.
func (t *Target) Reserve(ctx context.Context, table *target.Table, n int) ([]int64, error) {
	return t.counter.Reserve(table.Name, n, func() (highest int64, err error) {
		query := fmt.Sprintf(`SELECT coalesce(max(%s), 0) FROM %s`, database.Quote(table.Key[0]), database.Quote(table.Name))
		sequences, err := t.Describe(ctx, "sqlite_sequence")
		if err != nil {
			return 0, err
		} else if sequences != nil {
			query += ` UNION SELECT seq FROM sqlite_sequence WHERE name = ? COLLATE NOCASE ORDER BY 1`
		}
		err = t.each(ctx, query, []any{table.Name}, []any{&highest}, nil)
		return highest, err
	})
}

// each scans every row of a query into the same variables.
func (t *Target) each(ctx context.Context, query string, args, into []any, use func() error) error {
	t.turn.RLock()
	defer t.turn.RUnlock()
	return database.Each(ctx, t.db, query, args, into, use)
}
