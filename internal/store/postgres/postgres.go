// Package postgres is the store that several nodes share. It also holds their leases on shards, by its own clock.
//
// Every transaction is sent in one piece and keeps no state in its session, so a pooler may stand in between.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/sqlstore"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	readers        = 8
	writers        = 4 // the engine's commits, the heartbeat, and deploys
	connectTimeout = 5 * time.Second
	writeTimeout   = 15 * time.Second
	migrationLock  = 0x5365676e6f // "Segno"
)

// Store is a PostgreSQL database, as one node sees it. It can commit once the node has joined.
type Store struct {
	sqlstore.Shared
	connections
	writes []write

	fenced   sync.Mutex // held through all that is fenced, and guards the fields below
	node     store.NodeID
	epoch    int64
	doubtful bool
}

var _ store.Shared = (*Store)(nil)

// connections is the PostgreSQL dialect.
type connections struct {
	reader *sql.DB
	writer *pgxpool.Pool
}

// Open connects, and brings the schema up to date. Nodes may do that at the same time.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's message repeats the URL, and may miss the password in one that is malformed.
		return nil, errors.New("the PostgreSQL URL can't be read: write it like postgres://user:password@host:5432/database?sslmode=require, with special characters %-escaped")
	}
	config.MaxConns = writers
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "segno")
	s := &Store{}
	s.Dialect = &s.connections
	for _, w := range sqlstore.Writes() {
		s.writes = append(s.writes, render(w))
	}
	if s.writer, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, err
	}
	s.reader = openReader(conn.Copy())
	if err := s.migrate(ctx); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("opening the database %s on %s: %w", conn.Database, conn.Host, err)
	}
	return s, nil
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

func (s *Store) migrate(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.writer, func(lock pgx.Tx) error {
		var encoding string
		err := lock.QueryRow(ctx, `SELECT current_setting('server_encoding') FROM pg_advisory_xact_lock($1)`, migrationLock).Scan(&encoding)
		if err != nil {
			return err
		}
		if encoding != "UTF8" && encoding != "SQL_ASCII" {
			return fmt.Errorf("its encoding is %s, which can't hold every start key: create it with ENCODING 'UTF8'", encoding)
		}
		return sqlstore.Migrate(ctx, s.reader, goose.DialectPostgres, migrations)
	})
}

// LocalAddr implements [store.Shared].
func (s *Store) LocalAddr(ctx context.Context) (netip.Addr, error) {
	local := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	err := s.writer.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		if tcp, ok := conn.Conn().PgConn().Conn().LocalAddr().(*net.TCPAddr); ok {
			local = tcp.AddrPort().Addr().Unmap()
		}
		return nil
	})
	return local, err
}

// Close implements [store.Store].
func (s *Store) Close() error {
	s.writer.Close()
	return s.reader.Close()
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
	return c.writer.SendBatch(ctx, batch).Close()
}

// In implements [sqlstore.Dialect].
func (*connections) In() string { return `= ANY($1)` }

// Array implements [sqlstore.Dialect].
func (*connections) Array(values any) any { return values }
