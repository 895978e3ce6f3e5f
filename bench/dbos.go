package main

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"
	"github.com/jackc/pgx/v5/pgxpool"
)

// dbosConnections is the size of pool with which DBOS did best on PostgreSQL.
const dbosConnections = 32

// dbosSystem is DBOS, a library: the steps run in this process.
type dbosSystem struct {
	ctx dbos.Context
}

func (s *dbosSystem) Start(ctx context.Context, rig *rig) (err error) {
	config := dbos.Config{AppName: "bench", Logger: warnings()}
	if rig.Database == "" {
		config.SQLiteSystemDB, err = dbosSQLite(ctx, rig)
	} else {
		config.SystemDBPool, err = dbosPostgres(ctx, rig.Database)
	}
	if err != nil {
		return err
	}
	if s.ctx, err = dbos.NewContext(ctx, config); err != nil {
		return err
	}
	rig.onStop(func() error { return dbos.Shutdown(s.ctx, patience) })
	dbos.RegisterWorkflow(s.ctx, dbosWorkflow)
	return dbos.Launch(s.ctx)
}

func (s *dbosSystem) Run(_ context.Context, input payload) (payload, error) {
	handle, err := dbos.RunWorkflow(s.ctx, dbosWorkflow, input)
	if err != nil {
		return payload{}, err
	}
	return handle.GetResult()
}

func dbosWorkflow(ctx dbos.Context, p payload) (_ payload, err error) {
	for i := 0; i < stepsInRun && err == nil; i++ {
		p, err = dbos.RunAsStep(ctx, func(context.Context) (payload, error) { return p.next(), nil }, dbos.WithStepName("step"))
	}
	return p, err
}

// dbosSQLite has DBOS's own settings, except that it syncs each commit, which a sqlite: URL would not.
func dbosSQLite(ctx context.Context, rig *rig) (*sql.DB, error) {
	const settings = "?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=foreign_keys(ON)" +
		"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	db, err := sql.Open("sqlite", filepath.Join(rig.storeDir(), "dbos.db")+settings)
	if err != nil {
		return nil, err
	}
	rig.onStop(db.Close)
	db.SetMaxOpenConns(1)
	const full = 2
	var level int
	if err := db.QueryRowContext(ctx, "PRAGMA synchronous").Scan(&level); err != nil {
		return nil, err
	}
	if level != full {
		return nil, fmt.Errorf("SQLite's synchronous is %d, not FULL", level)
	}
	return db, nil
}

func dbosPostgres(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = dbosConnections
	return pgxpool.NewWithConfig(ctx, config)
}
