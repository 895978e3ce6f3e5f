package storetest

import (
	"testing"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// Releases tests the claims on files, in an empty store that is also a [store.Releases].
func Releases(t *testing.T, st store.Store) {
	const ref = "a file"
	s, releases, ctx := suite{t, st}, st.(store.Releases), t.Context()
	release := func(at int64) {
		s.commit(store.Batch{Erased: []protocol.RunID{1}, Releases: []store.Release{{Ref: ref, At: at}}})
	}
	end := func(before, claimed int64) {
		if err := releases.EndRelease(ctx, ref, before, claimed); err != nil {
			t.Fatal(err)
		}
	}
	release(10)
	expect(s, false)(releases.ClaimRelease(ctx, ref, 10, 100, 1))
	expect(s, true)(releases.ClaimRelease(ctx, ref, 11, 100, 1))
	release(20)
	end(11, 99) // another's claim, which has lapsed
	expect(s, false)(releases.ClaimRelease(ctx, ref, 21, 101, 1))
	expect(s, false)(releases.Reprieve(ctx, ref, 1))
	end(11, 100)
	expect(s, true)(releases.ClaimRelease(ctx, ref, 21, 102, 1))
	end(21, 102)
	expect(s, []string(nil))(releases.Released(ctx, "", 1000, 1))
}
