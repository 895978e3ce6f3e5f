package postgres

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/segno-flow/segno/internal/pgtest"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/sqlite"
	"github.com/segno-flow/segno/internal/store/storetest"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

func refused(t *testing.T, err error, why string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), why) {
		t.Fatalf("got %v, want an error that says %q", err, why)
	}
}

func open(t *testing.T, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	testenv.Check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func joined(t *testing.T, url string) *Store {
	t.Helper()
	s := open(t, url)
	_, err := s.Join(t.Context(), "127.0.0.1:1", time.Minute)
	testenv.Check(t, err)
	return s
}

func entry(id int64) *store.Batch {
	return &store.Batch{Entries: []store.Entry{{ID: id, Data: []byte("x")}}}
}

// largeEntry is sent a statement at a time.
func largeEntry(id int64) *store.Batch {
	return &store.Batch{Entries: []store.Entry{{ID: id, Data: make([]byte, largeWrite)}}}
}

func TestPostgres(t *testing.T) {
	server := pgtest.Use(t, pgtest.Open)
	t.Run("searches use indexes", func(t *testing.T) { searchesUseIndexes(t, joined(t, server.Database(t))) })
	t.Run("files are claimed", func(t *testing.T) { storetest.Releases(t, joined(t, server.Database(t))) })
	t.Run("conformance", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) store.Store { return joined(t, server.Database(t)) })
	})
	for name, test := range map[string]func(*testing.T, string){
		"nodes may start together":                      startTogether,
		"a newer format is refused":                     newerFormat,
		"an evicted node writes and answers nothing":    eviction,
		"a commit in doubt can't land later":            doubt,
		"commits wait for the disk":                     durability,
		"a server that can only be read is passed over": readOnly,
		"statements that a pooler lost are explained":   lostStatements,
		"a stricter isolation is refused":               isolation,
		"a demoted primary is left":                     demotion,
		"copies and backups outlast the host's limits":  timeLimits,
		"a copy is whole, and overwrites nothing":       copying,
		"a copy that differs is not committed":          badCopy,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.Database(t)) })
	}
}

func TestAMalformedURLDoesNotShowItsPassword(t *testing.T) {
	_, err := Open(t.Context(), "postgres://me:hunter2/x@@127.0.0.1:port/db")
	refused(t, err, "can't be read")
	if strings.Contains(err.Error(), "hunter2") {
		t.Fatal(err)
	}
}

func TestAMissingCertificateIsNamed(t *testing.T) {
	_, err := Open(t.Context(), "postgres://me@127.0.0.1/db?sslmode=verify-full&sslrootcert=missing.pem")
	refused(t, err, "open missing.pem")
}

func readOnly(t *testing.T, url string) {
	open(t, url)
	testenv.Check(t, pgtest.SetDefault(url, "default_transaction_read_only = on"))
	_, err := Open(t.Context(), url)
	refused(t, err, "read only connection")
}

func isolation(t *testing.T, url string) {
	testenv.Check(t, pgtest.SetDefault(url, "default_transaction_isolation = serializable"))
	_, err := Open(t.Context(), url)
	refused(t, err, "its transactions are serializable")
}

func lostStatements(t *testing.T, url string) {
	s := joined(t, url)
	var err error
	for id := int64(1); id <= 2*writers && err == nil; id++ {
		for _, conn := range s.writer.AcquireAllIdle(t.Context()) {
			testenv.Check(t, conn.Conn().PgConn().Exec(t.Context(), `DEALLOCATE ALL`).Close())
			conn.Release()
		}
		err = s.Commit(t.Context(), entry(id))
	}
	refused(t, err, "default_query_exec_mode=cache_describe")
}

func startTogether(t *testing.T, url string) {
	secrets := make([]string, 6)
	var nodes sync.WaitGroup
	for i := range secrets {
		nodes.Go(func() {
			s, err := Open(t.Context(), url)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			secret, _ := s.Secret(t.Context())
			secrets[i] = string(secret)
		})
	}
	nodes.Wait()
	if len(slices.Compact(secrets)) != 1 || secrets[0] == "" {
		t.Fatal("the nodes have different secrets")
	}
}

func newerFormat(t *testing.T, url string) {
	open(t, url)
	testenv.Check(t, pgtest.Exec(url, `INSERT INTO segno_format (version_id, is_applied) VALUES (999, true)`))
	_, err := Open(t.Context(), url)
	refused(t, err, "format version is 999")
}

// freezeMidCommit passes a node's fence and goes silent. It returns what that commit comes to if it goes on.
func freezeMidCommit(t *testing.T, s *Store) (wake func() error) {
	tx, err := s.writer.Begin(t.Context())
	testenv.Check(t, err)
	_, err = tx.Exec(t.Context(), `SELECT segno_fence($1, $2)`, int64(s.node), s.epoch)
	testenv.Check(t, err)
	return func() error { return tx.Commit(t.Context()) }
}

func eviction(t *testing.T, url string) {
	ctx := t.Context()
	old, other := joined(t, url), joined(t, url)
	testenv.Check(t, old.Acquire(ctx, protocol.Shards))
	testenv.Check(t, other.Evict(ctx, old.node))
	testenv.Check(t, other.Acquire(ctx, protocol.Shards))
	roster, err := old.Beat(ctx, old.node, -time.Second, false)
	testenv.Check(t, err)
	if roster.ShardsOf(old.node) != store.AllShards() || !roster.Nodes[0].Expired {
		t.Fatalf("a node lost shards during its lease, or has not expired after it: %+v", roster)
	}

	wake := freezeMidCommit(t, old)
	testenv.Check(t, other.Evict(ctx, old.node))
	refused(t, wake(), "terminating connection")
	_, beat := old.Beat(ctx, old.node, time.Minute, false)
	for i, err := range []error{
		beat, old.Commit(ctx, &store.Batch{}), old.Commit(ctx, entry(1)), old.Commit(ctx, largeEntry(1)), old.Settle(ctx), old.Acquire(ctx, 1),
	} {
		if !errors.Is(err, store.ErrFenced) {
			t.Errorf("call %d of the evicted node gave %v", i, err)
		}
	}
	testenv.Check(t, other.Acquire(ctx, protocol.Shards))
	testenv.Check(t, other.Commit(ctx, entry(1)))
	if roster, _ = other.Beat(ctx, other.node, time.Minute, false); roster.ShardsOf(other.node) != store.AllShards() {
		t.Fatal("the evicted node's shards are not free")
	}
}

func doubt(t *testing.T, url string) {
	s := joined(t, url)
	delayed := s.behindFence()
	wake := freezeMidCommit(t, s)
	s.doubtful = true
	testenv.Check(t, s.Settle(t.Context()))
	refused(t, wake(), "terminating connection")
	refused(t, s.transact(t.Context(), delayed), "has lost its shards")
	testenv.Check(t, s.Commit(t.Context(), entry(1)))
}

func durability(t *testing.T, url string) {
	testenv.Check(t, pgtest.SetDefault(url, "synchronous_commit = off"))
	s := joined(t, url)
	testenv.Check(t, pgtest.Exec(url, `ALTER TABLE segno_log ADD COLUMN waited text DEFAULT current_setting('synchronous_commit') CHECK (waited = 'on')`))
	testenv.Check(t, s.Commit(t.Context(), entry(1)))
	testenv.Check(t, s.Commit(t.Context(), largeEntry(3)))
	refused(t, pgtest.Exec(url, `INSERT INTO segno_log (id, data) VALUES (2, 'x')`), "violates check")
}

func filledFile(t *testing.T) (*sqlite.Store, store.Run) {
	ctx := t.Context()
	file, err := sqlite.Open(ctx, filepath.Join(t.TempDir(), "segno.db"))
	testenv.Check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	run := store.Run{Summary: store.Summary{ID: 257, Flow: "f", Version: 1, Key: "é'", Status: protocol.Stuck, Started: 5}, Wake: 9, State: []byte{0}}
	batch := entry(1)
	batch.Created, batch.Enqueued = []store.Run{run}, []store.Ticket{{Queue: "q", Place: store.Place{Rank: -1, Run: 257}}}
	testenv.Check(t, file.Commit(ctx, batch))
	_, err = file.AddFlow(ctx, store.Flow{Name: "f", Version: 1, Model: []byte("m"), Source: []byte("s")})
	testenv.Check(t, err)
	_, err = file.Reserve(ctx, store.RunCounter, 100)
	testenv.Check(t, err)
	return file, run
}

func copying(t *testing.T, url string) {
	ctx := t.Context()
	file, run := filledFile(t)
	secret, _ := file.Secret(ctx)
	s := joined(t, url)
	_, err := s.CopyFrom(ctx, file.Dialect, func(Copied) {})
	refused(t, err, "a server is running")
	testenv.Check(t, s.Leave(ctx, s.node))
	testenv.Check(t, pgtest.Exec(url, `INSERT INTO segno_records VALUES ('token', 'ci', 1, 'x')`))
	_, err = s.CopyFrom(ctx, file.Dialect, func(Copied) {})
	refused(t, err, "has been used")
	testenv.Check(t, pgtest.Exec(url, `DELETE FROM segno_records`))
	copied, err := s.CopyFrom(ctx, file.Dialect, func(Copied) {})
	testenv.Check(t, err)

	head, _ := s.Head(ctx, run.ID)
	next, _ := s.Reserve(ctx, store.RunCounter, 1)
	sameSecret, _ := s.Secret(ctx)
	if diff := cmp.Diff([]any{&run, int64(101), secret}, []any{head, next, sameSecret}, cmpopts.EquateEmpty()); diff != "" {
		t.Fatal(diff)
	}
	var tables int
	testenv.Check(t, file.Change(ctx, &tables, `SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name LIKE 'segno%' AND name <> 'segno_format'`))
	if len(copied) != tables {
		t.Fatalf("copied %d of %d tables", len(copied), tables)
	}
	_, err = s.CopyFrom(ctx, file.Dialect, func(Copied) {})
	refused(t, err, "has flows already")
}

func badCopy(t *testing.T, url string) {
	file, _ := filledFile(t)
	s := open(t, url)
	testenv.Check(t, pgtest.Exec(url, `CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.data = 'y'; RETURN NEW; END $$;
		CREATE TRIGGER spoil BEFORE INSERT ON segno_log FOR EACH ROW EXECUTE FUNCTION spoil()`))
	_, err := s.CopyFrom(t.Context(), file.Dialect, func(Copied) {})
	refused(t, err, "segno_log: what the target holds differs")
	if flows, _ := s.Flows(t.Context()); len(flows) > 0 {
		t.Fatal("a part of the copy was committed")
	}
}
