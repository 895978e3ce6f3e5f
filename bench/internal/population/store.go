package population

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/segno-flow/segno"
)

// New makes a store with so many runs: a database on a PostgreSQL server if one is named, and else a SQLite file.
func New(ctx context.Context, postgres string, runs int) (*Population, error) {
	db, remove, err := newStore(ctx, postgres)
	if err != nil {
		return nil, err
	}
	engine, err := segno.Open(ctx, db, segno.Options{Token: rand.Text(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		remove()
		return nil, err
	}
	p, began := &Population{Engine: engine, remove: remove}, time.Now()
	if err = p.fill(ctx, runs); err == nil && postgres != "" {
		err = execute(ctx, db, "ANALYZE") // as autovacuum would have by the time that a store has grown so far
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "made %d runs in %v\n", runs, time.Since(began).Round(time.Second))
	return p, nil
}

// Close deletes the store.
func (p *Population) Close() {
	_ = p.Engine.Close() // nothing of it is kept
	p.remove()
}

func newStore(ctx context.Context, postgres string) (db string, remove func(), err error) {
	if postgres == "" {
		folder, err := os.MkdirTemp("", "segno-bench")
		return filepath.Join(folder, "segno.db"), func() { _ = os.RemoveAll(folder) }, err
	}
	address, err := url.Parse(postgres)
	if err != nil {
		return "", nil, err
	}
	name := "segno_bench_" + strings.ToLower(rand.Text())
	address.Path = "/" + name
	return address.String(), func() { _ = execute(ctx, postgres, "DROP DATABASE "+name+" WITH (FORCE)") }, execute(ctx, postgres, "CREATE DATABASE "+name)
}

func execute(ctx context.Context, address, statement string) error {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
