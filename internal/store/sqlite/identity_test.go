package sqlite

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

func TestACopiedOrRestoredStoreIsAnotherAndItsFilesWaitAgain(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	succeed := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	identify := func(s *Store) string {
		identity, err := s.Identity(ctx)
		succeed(err)
		return identity
	}
	first, err := Open(ctx, filepath.Join(folder, "first.db"))
	succeed(err)
	defer first.Close()
	original := identify(first)
	succeed(first.Commit(ctx, &store.Batch{Erased: []protocol.RunID{1}, Releases: []store.Release{{Ref: "a", At: 5}}}))
	succeed(first.Snapshot(ctx, filepath.Join(folder, "copy.db")))
	copied, err := Open(ctx, filepath.Join(folder, "copy.db"))
	succeed(err)
	defer copied.Close()
	if identify(first) != original || identify(copied) == original {
		t.Errorf("the store %s is now %s, and its copy %s", original, identify(first), identify(copied))
	}

	succeed(first.Renew(ctx, time.UnixMilli(100)))
	early, _ := first.Released(ctx, "", 100, 1)
	due, _ := first.Released(ctx, "", 101, 1)
	if identify(first) == original || len(early) != 0 || len(due) != 1 {
		t.Errorf("restored in its place, %s is %s; %q are due early, and %q in time", original, identify(first), early, due)
	}
}
