package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	readers        = 8
	writers        = 4 // the engine's commits, the heartbeat, and deploys
	connectTimeout = 5 * time.Second
	writeTimeout   = 15 * time.Second

	codeStatementExists, codeStatementMissing = "42P05", "26000"
)

// connections is the PostgreSQL dialect.
type connections struct {
	reader *sql.DB
	writer *pgxpool.Pool
}

func configure(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("a file that the PostgreSQL URL names can't be read: %w", unreadable)
	} else if err != nil {
		// The library's message repeats the URL, and may miss the password in one that is malformed.
		return nil, errors.New("the PostgreSQL URL can't be read: write it like postgres://user:password@host:5432/database?sslmode=require, with special characters %-escaped")
	}
	config.MaxConns = writers
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "segno")
	// A run that was read from a lagging standby would be written over its newer self.
	conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	if conn.DefaultQueryExecMode == pgx.QueryExecModeDescribeExec {
		// Behind a pooler, that mode runs one client's statement with the arguments of another.
		conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return config, nil
}

func openReader(config *pgx.ConnConfig) *sql.DB {
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		// A plan that was kept from when a table was small would scan all of it once it is large.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(readers)
	db.SetMaxIdleConns(readers)
	return db
}

// Query implements [sqlstore.Dialect].
func (c *connections) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return c.reader.QueryContext(ctx, query, args...)
}

// Change implements [sqlstore.Dialect].
func (c *connections) Change(ctx context.Context, result any, query string, args ...any) error {
	found := true
	batch := durably()
	batch.Queue(query, args...).QueryRow(func(row pgx.Row) error {
		err := row.Scan(result)
		if found = !errors.Is(err, sql.ErrNoRows); !found {
			return nil
		}
		return err
	})
	if err := c.transact(ctx, batch); err != nil || found {
		return err
	}
	return sql.ErrNoRows
}

func durably() *pgx.Batch {
	var batch pgx.Batch
	batch.Queue(`SELECT segno_durable()`)
	return &batch
}

// transact runs a batch as one transaction.
func (c *connections) transact(ctx context.Context, batch *pgx.Batch) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return explain(c.writer.SendBatch(ctx, batch).Close())
}

// explain adds the way out to the errors that a pooler causes.
func explain(err error) error {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && (refused.Code == codeStatementExists || refused.Code == codeStatementMissing) {
		return fmt.Errorf("%w; behind a pooler that doesn't keep prepared statements, add default_query_exec_mode=cache_describe to the URL", err)
	}
	return err
}

// In implements [sqlstore.Dialect].
func (*connections) In() string { return `= ANY($1)` }

// Array implements [sqlstore.Dialect].
func (*connections) Array(values any) any { return values }

// Merged implements [sqlstore.Dialect].
func (*connections) Merged(query, orderAndLimit string) string {
	return `SELECT * FROM (` + query + orderAndLimit + `) AS part`
}

// Through implements [sqlstore.Dialect].
func (*connections) Through(string) string { return "" }

// Contains implements [sqlstore.Dialect].
func (*connections) Contains(whole, part string) string {
	return `position(` + part + `::bytea IN ` + whole + `) > 0`
}
