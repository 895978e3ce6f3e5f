//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	_ "modernc.org/sqlite" // the driver

	"github.com/segno-flow/segno/bench/internal/postgres"
	"github.com/segno-flow/segno/internal/pgtest"
)

// tables are in the order of their references, each with its key.
var tables = [][2]string{
	{"persons", "1"}, {"relations", "1, 2, 3"}, {"addresses", "1, 2"}, {"bank_details", "1"}, {"accounts", "1"}, {"postings", "1, 2"},
}

type target interface {
	fmt.Stringer
	// withEmpty makes a database with the tables of a folder's schema, for the length of use.
	withEmpty(ctx context.Context, data string, use func(location string) error) error
	// dump reads all rows into memory, sorted by key and ready to send. It returns the bare load: one transaction that
	// does nothing but write them.
	dump(ctx context.Context, location string) (load func(ctx context.Context, location string) error, err error)
}

type postgresTarget struct{ *postgres.Server }

func (postgresTarget) String() string { return "PostgreSQL" }

func (t postgresTarget) withEmpty(ctx context.Context, data string, use func(string) error) error {
	schema, err := os.ReadFile(filepath.Join(data, "schema.sql"))
	if err != nil {
		return err
	}
	_, err = t.WithDatabase(ctx, func(url string) error {
		if err := pgtest.Exec(url, string(schema)); err != nil {
			return err
		}
		return use(url)
	})
	return err
}

func (postgresTarget) dump(ctx context.Context, url string) (func(context.Context, string) error, error) {
	inTransaction := func(ctx context.Context, url string, each func(conn *pgx.Conn, table int) error) error {
		conn, err := pgx.Connect(ctx, url)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		return pgx.BeginFunc(ctx, conn, func(pgx.Tx) (err error) {
			for i := 0; i < len(tables) && err == nil; i++ {
				err = each(conn, i)
			}
			return err
		})
	}
	texts := make([]bytes.Buffer, len(tables))
	err := inTransaction(ctx, url, func(conn *pgx.Conn, i int) error {
		_, err := conn.PgConn().CopyTo(ctx, &texts[i], fmt.Sprintf("COPY (SELECT * FROM %s ORDER BY %s) TO STDOUT", tables[i][0], tables[i][1]))
		return err
	})
	return func(ctx context.Context, url string) error {
		return inTransaction(ctx, url, func(conn *pgx.Conn, i int) error {
			_, err := conn.PgConn().CopyFrom(ctx, &texts[i], "COPY "+tables[i][0]+" FROM STDIN")
			return err
		})
	}, err
}

type sqliteTarget struct{ dir string }

func (sqliteTarget) String() string { return "SQLite" }

// openSQLite has the migration's settings, but doesn't check foreign keys as that does.
func openSQLite(path string) (*sql.DB, error) {
	return sql.Open("sqlite", path+"?_pragma=synchronous(FULL)&_pragma=cache_size(-131072)&_pragma=temp_store(MEMORY)")
}

func (t sqliteTarget) withEmpty(ctx context.Context, data string, use func(string) error) error {
	path := filepath.Join(t.dir, "target.db")
	defer os.Remove(path)
	schema, errSchema := os.ReadFile(filepath.Join(data, "schema.sql"))
	db, err := openSQLite(path)
	if err := cmp.Or(errSchema, err); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, string(schema))
	if err := cmp.Or(err, db.Close()); err != nil {
		return err
	}
	return use(path)
}

// statement is an insert with its arguments.
type statement struct {
	query     string
	arguments []driver.NamedValue
}

func (sqliteTarget) dump(ctx context.Context, path string) (func(context.Context, string) error, error) {
	db, err := openSQLite(path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var statements []statement
	for _, table := range tables {
		cells, width, err := readCells(ctx, db, table[0], table[1])
		if err != nil {
			return nil, err
		}
		for some := range slices.Chunk(cells, 64*width) {
			for i := range some {
				some[i].Ordinal = i + 1
			}
			values := strings.Repeat(",(?"+strings.Repeat(",?", width-1)+")", len(some)/width)[1:]
			statements = append(statements, statement{"INSERT INTO " + table[0] + " VALUES " + values, some})
		}
	}
	if *keys {
		statements = append(statements, statement{query: "PRAGMA foreign_key_check"})
	}
	statements = slices.Concat([]statement{{query: "BEGIN"}}, statements, []statement{{query: "COMMIT"}})
	return func(ctx context.Context, path string) error { return execute(ctx, path, statements) }, nil
}

// readCells puts + before each column, so that the driver leaves dates as the text that they are.
func readCells(ctx context.Context, db *sql.DB, table, key string) (cells []driver.NamedValue, width int, err error) {
	var columns string
	if err := db.QueryRowContext(ctx, `SELECT group_concat('+' || name), count(*) FROM pragma_table_info(?)`, table).Scan(&columns, &width); err != nil {
		return nil, 0, err
	}
	rows, err := db.QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s ORDER BY %s", columns, table, key))
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	values, into := make([]any, width), make([]any, width)
	for i := range into {
		into[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(into...)
		for _, v := range values {
			cells = append(cells, driver.NamedValue{Value: v})
		}
	}
	return cells, width, cmp.Or(err, rows.Err())
}

// execute goes straight to the driver, and prepares each form of statement once.
func execute(ctx context.Context, path string, statements []statement) error {
	db, err := openSQLite(path)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) (err error) {
		var prepared driver.Stmt
		for i, s := range statements {
			if i == 0 || s.query != statements[i-1].query {
				if prepared, err = raw.(driver.Conn).Prepare(s.query); err != nil {
					return err
				}
				defer prepared.Close()
			}
			if _, err := prepared.(driver.StmtExecContext).ExecContext(context.Background(), s.arguments); err != nil {
				return err
			}
		}
		return nil
	})
}
