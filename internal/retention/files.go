package retention

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/blob"
	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

const (
	// claimTime is how long a claim keeps uploads of the same content waiting. A deletion has a quarter of it, which
	// leaves room for the clocks of nodes to differ.
	claimTime    = 2 * time.Minute
	uploadWait   = 20 * time.Second
	filesAtATime = 256
)

// Files deletes the files whose last run was deleted at least Grace ago. The grace is for whoever has read a reference
// and is about to use it, and for a backup that is under way.
type Files struct {
	Releases store.Releases
	Backend  protocol.DataBackend
	Grace    time.Duration
	Identity string           // of the store, in the backend
	Now      func() time.Time // by which the grace passes
}

// Enrol marks a backend as used by a store, and returns the other stores that use it.
func Enrol(ctx context.Context, backend protocol.DataBackend, identity string) (others []string, err error) {
	stores, err := backend.Enrol(ctx, identity)
	return slices.DeleteFunc(stores, func(name string) bool { return name == identity }), err
}

// SharedWith says why no file is deleted, and the way out.
func SharedWith(others []string) error {
	return fmt.Errorf("another database uses the data store and may need any file: give each its own --data, or if the other is gone "+
		"for good, as after a restore, a copy or a move, remove %s from the data store's folder %s", strings.Join(others, " and "), blob.Stores)
}

// Pass deletes all that are due, and returns how many.
func (f Files) Pass(ctx context.Context) (deleted int, err error) {
	before := f.Now().Add(-f.Grace).UnixMilli()
	for after := ""; ; {
		others, err := Enrol(ctx, f.Backend, f.Identity) // even with nothing to delete, in case the wrong mark was removed
		if err != nil {
			return deleted, err
		}
		refs, err := f.Releases.Released(ctx, after, before, filesAtATime)
		if len(refs) == 0 {
			return deleted, err
		}
		if len(others) > 0 {
			return deleted, SharedWith(others)
		}
		for _, after = range refs {
			if gone, err := f.settle(ctx, after, before); err != nil {
				return deleted, err
			} else if gone {
				deleted++
			}
		}
	}
}

// settle deletes a file or keeps it. One that is kept is released again with the next run that mentions it.
func (f Files) settle(ctx context.Context, text string, before int64) (deleted bool, err error) {
	now := time.Now()
	ctx, cancel := context.WithTimeout(ctx, claimTime/4)
	defer cancel()
	ref, err := protocol.ParseDataRef(text)
	if err != nil {
		return false, err
	}
	if claimed, err := f.Releases.ClaimRelease(ctx, text, before, now.UnixMilli(), now.Add(-claimTime).UnixMilli()); !claimed {
		return false, err
	}
	needed, err := f.Releases.IsMentioned(ctx, text)
	if err == nil && !needed {
		if err = ctx.Err(); err == nil {
			err = f.Backend.Delete(ctx, ref)
		}
	}
	if err != nil {
		return false, err
	}
	return !needed, f.Releases.EndRelease(ctx, text, before, now.UnixMilli())
}

// Spare comes before an upload is put in its place. It calls off the deletion of that content, or waits for its end.
func (f Files) Spare(ctx context.Context, ref protocol.DataRef) error {
	for began, tries := time.Now(), 0; ; tries++ {
		spared, err := f.Releases.Reprieve(ctx, ref.String(), time.Now().Add(-claimTime).UnixMilli())
		if spared {
			return nil
		}
		if err != nil || time.Since(began) > uploadWait || !pause.For(ctx, pause.Backoff(tries)) {
			return protocol.Errorf(protocol.Unavailable, "nothing was stored, since the store is away or an old copy of %s is being deleted; try again", ref)
		}
	}
}
