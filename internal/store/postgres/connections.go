package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/segno-flow/segno/internal/store/sqlstore"
)

const (
	readers = 8
	writers = 4 // the engine's commits, the heartbeat, and deploys

	codeStatementExists, codeStatementMissing = "42P05", "26000"
	codeReadOnly                              = "25006"
)

// connections is the PostgreSQL dialect.
type connections struct {
	reader             *sql.DB // on readerPool
	readerPool, writer *pgxpool.Pool
	patient            *pgx.ConnConfig // for a bulk load, of which a busy server may take nothing for a long while
}

func (c *connections) open(ctx context.Context, config *pgxpool.Config) (err error) {
	conn := config.ConnConfig
	// A run that was read from a lagging standby would be written over its newer self.
	conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	c.patient = conn.Copy()
	conn.DialFunc, conn.OnNotice = watchfulDialer(conn.ConnectTimeout).DialContext, noteUnreplicated

	reading := config.Copy()
	if conn.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		// A plan that was kept from when a table was small would scan all of it once it is large.
		reading.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	config.MaxConns, reading.MaxConns = writers, readers
	if c.writer, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	if c.readerPool, err = pgxpool.NewWithConfig(ctx, reading); err != nil {
		c.writer.Close()
		return err
	}
	c.reader = stdlib.OpenDBFromPool(c.readerPool)
	return nil
}

// Close implements [store.Store].
func (c *connections) Close() error {
	defer c.readerPool.Close()
	c.writer.Close()
	return c.reader.Close()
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
	return c.transactErasing(ctx, batch, 0)
}

func (c *connections) transactErasing(ctx context.Context, batch *pgx.Batch, entries int) error {
	bytes := blobBytes(batch) + entries*erasedEntryBytes
	ctx, cancel := context.WithTimeout(ctx, writeTime(bytes))
	defer cancel()
	err := c.writer.AcquireFunc(ctx, func(conn *pgxpool.Conn) (err error) {
		notes := conn.Conn().PgConn().CustomData()
		defer delete(notes, unreplicated)
		if bytes < largeWrite {
			err = conn.SendBatch(ctx, batch).Close()
		} else {
			err = sendInTurn(ctx, conn.Conn(), batch)
		}
		if err == nil && notes[unreplicated] != nil {
			return errors.New("the wait for the synchronous standby was cancelled, so a failover could lose the commit")
		}
		return err
	})
	if mayHaveMoved(err) {
		c.writer.Reset()
		c.readerPool.Reset()
	}
	return explain(err)
}

// unreplicated marks a connection whose commit PostgreSQL reports as done, with no more than a warning that it isn't.
const unreplicated = "unreplicated"

func noteUnreplicated(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" && notice.SeverityUnlocalized == "WARNING" {
		conn.CustomData()[unreplicated] = true
	}
}

// mayHaveMoved reports whether the server is silent or no longer the primary. The other connections lead to it too,
// and only a new one looks up the host again, or tries the URL's next.
func mayHaveMoved(err error) bool {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refused.Code == codeReadOnly || errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, syscall.ETIMEDOUT)
}

// explain adds the way out to the errors that a pooler causes.
func explain(err error) error {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && (refused.Code == codeStatementExists || refused.Code == codeStatementMissing) {
		return fmt.Errorf("%w; behind a pooler that doesn't keep prepared statements, add default_query_exec_mode=cache_describe to the URL", err)
	}
	return sqlstore.Explain(err)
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
