// Package postgres is the store that several nodes share. It also holds their leases on shards, by its own clock.
//
// No transaction keeps state in its session, so a pooler may stand in between. All but the largest are sent in one piece.
package postgres

import (
	"context"
	"embed"
	"fmt"
	"net"
	"net/netip"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"

	"github.com/segno-flow/segno/internal/pgconnect"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/sqlstore"
)

//go:embed migrations/*.sql
var migrations embed.FS

const migrationLock = 0x5365676e6f // "Segno"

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

// Open connects, and brings the schema up to date. Nodes may do that at the same time.
func Open(ctx context.Context, url string) (*Store, error) {
	return connect(ctx, url, (*Store).migrate)
}

func connect(ctx context.Context, url string, prepare func(*Store, context.Context) error) (*Store, error) {
	config, err := pgconnect.Configure(url)
	if err != nil {
		return nil, err
	}
	conn := config.ConnConfig
	s := &Store{}
	s.Dialect = &s.connections
	for _, w := range sqlstore.Writes() {
		s.writes = append(s.writes, render(w))
	}
	if err := s.open(context.WithoutCancel(ctx), config); err != nil {
		return nil, err
	}
	if err := prepare(s, ctx); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("opening the database %s on %s: %w", conn.Database, conn.Host, explain(err))
	}
	return s, nil
}

func (s *Store) migrate(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.writer, func(lock pgx.Tx) error {
		if err := lockSchema(ctx, lock); err != nil {
			return err
		}
		return sqlstore.Migrate(ctx, s.reader, goose.DialectPostgres, migrations)
	})
}

// lockSchema waits for any other node's migration, and refuses a database whose settings don't suit a store.
func lockSchema(ctx context.Context, lock pgx.Tx) error {
	if _, err := lock.Exec(ctx, pgconnect.Unhurried); err != nil {
		return err
	}
	var encoding, isolation string
	err := lock.QueryRow(ctx, `SELECT current_setting('server_encoding'), current_setting('transaction_isolation')
		FROM pg_advisory_xact_lock($1)`, migrationLock).Scan(&encoding, &isolation)
	if err != nil {
		return err
	}
	if encoding != "UTF8" && encoding != "SQL_ASCII" {
		return fmt.Errorf("its encoding is %s, which can't hold every start key: create it with ENCODING 'UTF8'", encoding)
	}
	if isolation != "read committed" {
		return fmt.Errorf("its transactions are %s, under which nodes would fail each other's commits: "+
			"run ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'read committed'", isolation)
	}
	return nil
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
