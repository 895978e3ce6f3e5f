package postgres

import (
	"context"
	"errors"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/pgtest"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

// narrowed returns a URL that leads to the same database at no more than 2 MiB a second.
func narrowed(t *testing.T, database string) string {
	address, err := url.Parse(database)
	testenv.Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	trickle := func(to, from net.Conn) {
		defer to.Close()
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if _, lost := to.Write(buffer[:n]); err != nil || lost != nil {
				return
			}
			time.Sleep(time.Duration(n) * time.Second / (2 << 20))
		}
	}
	go func(host string) {
		for {
			node, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", host)
			if err != nil {
				_ = node.Close()
				continue
			}
			go trickle(node, server)
			go trickle(server, node)
		}
	}(address.Host)
	address.Host = listener.Addr().String()
	return address.String()
}

// largeBatch has log entries of 40 MiB in all, which is more than sockets hold.
func largeBatch() (batch *store.Batch, ids []int64) {
	batch = &store.Batch{}
	for id := range int64(40) {
		batch.Entries, ids = append(batch.Entries, store.Entry{ID: id, Data: make([]byte, 1<<20)}), append(ids, id)
	}
	return batch, ids
}

func expectEntries(t *testing.T, s *Store, ids []int64, want int) {
	t.Helper()
	if entries, err := s.Entries(t.Context(), ids); err != nil || len(entries) != want {
		t.Fatalf("read %d entries, want %d (%v)", len(entries), want, err)
	}
}

func TestMuchDataTakesItsTimeOnANarrowPath(t *testing.T) {
	testenv.OnlyLong(t)
	t.Parallel()
	s := joined(t, narrowed(t, pgtest.Use(t, pgtest.Launch).URL()))
	batch, ids := largeBatch()
	testenv.Check(t, s.Commit(t.Context(), batch))
	expectEntries(t, s, ids, len(ids))
}

func TestALargeCommitWaitsForASlowStatementAndIsWhole(t *testing.T) {
	testenv.OnlyLong(t)
	t.Parallel()
	database := pgtest.Use(t, pgtest.Launch).Database(t)
	testenv.Check(t, pgtest.SetDefault(database, "statement_timeout = 7000"))
	s := joined(t, database)
	batch, ids := largeBatch()
	batch.Parts = []store.Part{{Run: 1, Number: 1, Data: []byte("x")}}       // written before the log
	batch.Records = []store.Record{{Kind: "k", Key: "k", Data: []byte("x")}} // and after it

	testenv.Check(t, pgtest.Exec(database, `ALTER TABLE segno_records ADD CONSTRAINT never CHECK (false) NOT VALID`))
	refused(t, s.Commit(t.Context(), batch), "violates check")
	testenv.Check(t, s.Settle(t.Context()))
	expectEntries(t, s, ids, 0)

	testenv.Check(t, pgtest.Exec(database, `ALTER TABLE segno_records DROP CONSTRAINT never;
		ALTER TABLE segno_parts ADD CONSTRAINT slowly CHECK (pg_sleep(8) IS NOT NULL) NOT VALID`))
	testenv.Check(t, s.Commit(t.Context(), batch))
	expectEntries(t, s, ids, len(ids))
}

func TestALargeErasureTakesItsTime(t *testing.T) {
	testenv.OnlyLong(t)
	t.Parallel()
	database := pgtest.Use(t, pgtest.Launch).URL()
	s := joined(t, database)
	testenv.Check(t, pgtest.Exec(database, `INSERT INTO segno_log SELECT generate_series(1, 1000), 'x';
		CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(16); RETURN NULL; END $$;
		CREATE TRIGGER dawdle AFTER DELETE ON segno_log EXECUTE FUNCTION dawdle()`))
	erasure := &store.Batch{Erased: []protocol.RunID{1}}
	for id := range int64(1000) {
		erasure.ErasedEntries = append(erasure.ErasedEntries, id+1)
	}
	expectEntries(t, s, erasure.ErasedEntries, 1000)
	testenv.Check(t, s.Commit(t.Context(), erasure))
	expectEntries(t, s, erasure.ErasedEntries, 0)
}

func TestAReadWhoseRowsStopComingEnds(t *testing.T) {
	testenv.OnlyLong(t)
	t.Parallel()
	database := pgtest.Use(t, pgtest.Launch).URL()
	s := joined(t, database)
	testenv.Check(t, pgtest.Exec(database, `DROP TABLE segno_log;
		CREATE VIEW segno_log AS SELECT 1::bigint AS id, repeat('x', 100000)::bytea AS data
			FROM generate_series(1, 3) AS n WHERE pg_sleep(n / 3 * 300) IS NOT NULL`))
	if _, err := s.Entries(t.Context(), []int64{1}); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a timeout", err)
	}
}

func TestAStuckMoveOfShardsGivesWayToCommits(t *testing.T) {
	testenv.OnlyLong(t)
	t.Parallel()
	database := pgtest.Use(t, pgtest.Launch).URL()
	s := joined(t, database)
	testenv.Check(t, pgtest.Exec(database, `ALTER TABLE segno_shards ADD CONSTRAINT slowly CHECK (pg_sleep(10) IS NOT NULL) NOT VALID`))
	if err := s.Acquire(t.Context(), 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want a timeout", err)
	}
	testenv.Check(t, s.Settle(t.Context()))
	testenv.Check(t, s.Commit(t.Context(), entry(1)))
}
