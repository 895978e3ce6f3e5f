package retention

import (
	"context"
	"time"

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
}

// Pass deletes all that are due, and returns how many.
func (f Files) Pass(ctx context.Context) (deleted int, err error) {
	before := time.Now().Add(-f.Grace).UnixMilli()
	for after := ""; ; {
		refs, err := f.Releases.Released(ctx, after, before, filesAtATime)
		if len(refs) == 0 {
			return deleted, err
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
	return !needed, f.Releases.EndRelease(ctx, text, before)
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
