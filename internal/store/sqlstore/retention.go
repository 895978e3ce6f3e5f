package sqlstore

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// Mentions implements [store.Store].
func (s Shared) Mentions(ctx context.Context, runs []protocol.RunID) ([]string, error) {
	return all(ctx, s, single[string], `SELECT DISTINCT ref FROM segno_mentions WHERE run `+s.In(), s.ids(runs))
}

// IdentityAt is for [store.Releases.Identity]. The place tells apart the copies that other tools make.
func (s Shared) IdentityAt(ctx context.Context, place string) (string, error) {
	seed, err := s.random(ctx, "identity")
	sum := sha256.Sum256(append(seed, place...))
	return hex.EncodeToString(sum[:8]), err
}

// Released implements [store.Releases].
func (s Shared) Released(ctx context.Context, after string, before int64, limit int) ([]string, error) {
	return all(ctx, s, single[string], `SELECT ref FROM segno_releases WHERE ref > $1 AND at < $2 ORDER BY ref LIMIT $3`, after, before, limit)
}

// ClaimRelease implements [store.Releases].
func (s Shared) ClaimRelease(ctx context.Context, ref string, before, now, lapsed int64) (bool, error) {
	return s.changesRelease(ctx, `UPDATE segno_releases SET claimed = $1 WHERE ref = $2 AND at < $3 AND claimed < $4`, now, ref, before, lapsed)
}

// IsMentioned implements [store.Releases]. Flows and records are few, so they are searched and not indexed: for the
// digits alone, since the colon may be escaped.
func (s Shared) IsMentioned(ctx context.Context, ref string) (bool, error) {
	found, err := all(ctx, s, single[bool], `SELECT EXISTS (SELECT 1 FROM segno_mentions WHERE ref = $1)
		OR EXISTS (SELECT 1 FROM segno_flows WHERE `+s.Contains("model", "$2")+`)
		OR EXISTS (SELECT 1 FROM segno_records WHERE `+s.Contains("data", "$2")+`)`, ref, []byte(strings.TrimPrefix(ref, "sha256:")))
	return err != nil || found[0], err
}

// EndRelease implements [store.Releases].
func (s Shared) EndRelease(ctx context.Context, ref string, before, claimed int64) error {
	forgotten, err := s.changesRelease(ctx, `DELETE FROM segno_releases WHERE ref = $1 AND at < $2`, ref, before)
	if err == nil && !forgotten {
		_, err = s.changesRelease(ctx, `UPDATE segno_releases SET claimed = 0 WHERE ref = $1 AND claimed = $2`, ref, claimed)
	}
	return err
}

// Reprieve implements [store.Releases]. It writes nothing for a file that was never released.
func (s Shared) Reprieve(ctx context.Context, ref string, lapsed int64) (bool, error) {
	released, err := all(ctx, s, single[string], `SELECT ref FROM segno_releases WHERE ref = $1`, ref)
	if len(released) == 0 {
		return err == nil, err
	}
	return s.changesRelease(ctx, `DELETE FROM segno_releases WHERE ref = $1 AND claimed < $2`, ref, lapsed)
}

func (s Shared) changesRelease(ctx context.Context, query string, args ...any) (bool, error) {
	switch err := s.Change(ctx, new(string), query+` RETURNING ref`, args...); {
	case errors.Is(err, sql.ErrNoRows):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("writing to the store: %w", err)
	}
	return true, nil
}

func fileWrites() []Write {
	mentions := table[store.Mention](func(b *store.Batch) []store.Mention { return b.Mentions })
	releases := table[store.Release](func(b *store.Batch) []store.Release { return b.Releases })
	return []Write{
		mentions.write(Upsert, "segno_mentions", []Column{
			mentions.int("run", func(m *store.Mention) int64 { return int64(m.Run) }),
			mentions.text("ref", func(m *store.Mention) string { return m.Ref }),
		}),
		releases.write(Upsert, "segno_releases",
			[]Column{releases.text("ref", func(r *store.Release) string { return r.Ref })},
			releases.int("at", func(r *store.Release) int64 { return r.At })),
	}
}

func erasureWrites() []Write {
	runs := table[protocol.RunID](func(b *store.Batch) []protocol.RunID { return b.Erased })
	entries := table[int64](func(b *store.Batch) []int64 { return b.ErasedEntries })
	byRun := func(table, column string) Write {
		return runs.write(Delete, table, []Column{runs.int(column, func(id *protocol.RunID) int64 { return int64(*id) })})
	}
	return []Write{
		byRun("segno_runs", "id"), byRun("segno_parts", "run"), byRun("segno_pages", "run"), byRun("segno_labels", "run"), byRun("segno_mentions", "run"),
		entries.write(Delete, "segno_log", []Column{entries.int("id", func(id *int64) int64 { return *id })}),
	}
}
