package postgres

import (
	"context"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/pgtest"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/sqlstore"
	"github.com/segno-flow/segno/internal/testenv"
)

// demotion leaves the open connections read-only, as a pooler's are that still lead to the old primary.
func demotion(t *testing.T, url string) {
	s := joined(t, url)
	for _, conn := range append(s.writer.AcquireAllIdle(t.Context()), s.readerPool.AcquireAllIdle(t.Context())...) {
		_, err := conn.Exec(t.Context(), `SET default_transaction_read_only = on`)
		testenv.Check(t, err)
		conn.Release()
	}
	refused(t, s.Commit(t.Context(), entry(1)), "read-only transaction")
	testenv.Check(t, s.Settle(t.Context()))
	testenv.Check(t, s.Commit(t.Context(), entry(1)))
	var stale bool
	if testenv.Check(t, s.reader.QueryRow(`SELECT current_setting('transaction_read_only')::boolean`).Scan(&stale)); stale {
		t.Error("reads still go to the old primary")
	}
}

func timeLimits(t *testing.T, url string) {
	file, _ := filledFile(t)
	open(t, url)
	testenv.Check(t, pgtest.Exec(url, `CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(0.6); RETURN NEW; END $$;
		CREATE TRIGGER dawdle BEFORE INSERT ON segno_log FOR EACH ROW EXECUTE FUNCTION dawdle()`))
	s := open(t, url)
	testenv.Check(t, pgtest.SetDefault(url, "statement_timeout = 500", "idle_in_transaction_session_timeout = 500"))
	s.readerPool.Reset()
	_, err := s.CopyFrom(t.Context(), file.Dialect, func(Copied) {})
	testenv.Check(t, err)
	testenv.Check(t, s.Export(t.Context(), func(_ context.Context, table sqlstore.Table) error {
		if table.Name == "segno_log" {
			<-time.After(600 * time.Millisecond) // the backup's reader is slow
		}
		return nil
	}))
}

func TestACommitThatNoStandbyHasIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	t.Run("small", func(t *testing.T) { withoutStandby(t, entry) })
	t.Run("large", func(t *testing.T) { withoutStandby(t, largeEntry) })
}

func withoutStandby(t *testing.T, batch func(id int64) *store.Batch) {
	url := pgtest.Use(t, pgtest.Launch).URL()
	s := joined(t, url)
	testenv.Check(t, pgtest.Exec(url, `ALTER SYSTEM SET synchronous_standby_names = 'absent'`))
	testenv.Check(t, pgtest.Exec(url, `SELECT pg_reload_conf()`))
	ended := make(chan error, 1)
	go func() {
		var err error
		for id := int64(1); err == nil; id++ { // until the setting holds
			err = s.Commit(t.Context(), batch(id))
		}
		ended <- err
	}()
	for tick, cancelled := time.Tick(10*time.Millisecond), 0; cancelled == 0; <-tick {
		testenv.Check(t, s.reader.QueryRow(`SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`).Scan(&cancelled))
	}
	refused(t, <-ended, "a failover could lose the commit")
}
