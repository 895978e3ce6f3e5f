package store

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

// Mention says that a run's history has the reference of a file in the data store.
type Mention struct {
	Run protocol.RunID
	Ref string
}

// Release says when a run that mentioned a file was last deleted.
type Release struct {
	Ref string
	At  int64
}

// Releases is the files that may have lost their last run. Any node may act on them: each change is one atomic
// statement, and a node claims a file before it deletes it. A claim from before the time lapsed counts for nothing.
type Releases interface {
	// Identity is the store's name in a data store: the same at each node, and another for a copy of it.
	Identity(ctx context.Context) (string, error)
	// Released lists, in order, the files after one that were released before a time.
	Released(ctx context.Context, after string, before int64, limit int) ([]string, error)
	// ClaimRelease reports false if the file was not released before the time, or another has claimed it.
	ClaimRelease(ctx context.Context, ref string, before, now, lapsed int64) (bool, error)
	// IsMentioned reports whether a run, a flow or a record has the reference.
	IsMentioned(ctx context.Context, ref string) (bool, error)
	// EndRelease forgets a release that was claimed. If the file was released again since the time, only the claim goes.
	EndRelease(ctx context.Context, ref string, before, claimed int64) error
	// Reprieve forgets a release, if there is one. It reports false if that is claimed.
	Reprieve(ctx context.Context, ref string, lapsed int64) (bool, error)
}
