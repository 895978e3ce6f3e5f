package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// PutRecordCall writes a record if it is unchanged, and answers with its new version, or -1 if it had changed.
func PutRecordCall(r store.Record) *Query[int64] {
	q := query(func(c *Core) (int64, error) {
		if !c.shards[KeyShard(r.Kind, r.Key)] {
			return 0, ErrNotOwner
		}
		if c.recordVersion(r.Kind, r.Key) != r.Version {
			return -1, nil
		}
		return c.writeRecord(r), nil
	})
	q.size = len(r.Data)
	return q
}

func sameRecord(kind, key string) func(store.Record) bool {
	return func(r store.Record) bool { return r.Kind == kind && r.Key == key }
}

func (c *Core) recordVersion(kind, key string) int64 {
	if i := slices.IndexFunc(c.batch.Records, sameRecord(kind, key)); i >= 0 {
		return c.batch.Records[i].Version
	}
	if slices.ContainsFunc(c.batch.Dropped, sameRecord(kind, key)) {
		return 0
	}
	stored, err := c.record(c.ctx, kind, key)
	c.check(err)
	return stored.Version
}

// writeRecord takes a version from the clock where it can, so that a record made anew doesn't repeat an old one's.
func (c *Core) writeRecord(r store.Record) (version int64) {
	c.batch.Records = slices.DeleteFunc(c.batch.Records, sameRecord(r.Kind, r.Key))
	c.batch.Dropped = slices.DeleteFunc(c.batch.Dropped, sameRecord(r.Kind, r.Key))
	if len(r.Data) == 0 {
		c.batch.Dropped = append(c.batch.Dropped, r)
		return 0
	}
	r.Version = max(r.Version+1, int64(c.now)<<10)
	c.batch.Records = append(c.batch.Records, r)
	return r.Version
}

func (r *Reader) record(ctx context.Context, kind, key string) (store.Record, error) {
	found, err := r.store.Records(ctx, kind, store.KeyRange{From: key, Limit: 1})
	if len(found) == 0 || found[0].Key != key {
		return store.Record{Kind: kind, Key: key}, err
	}
	return found[0], err
}

// Records is the [record.Keeper] of an engine that owns every shard.
type Records struct {
	engine   *Engine
	handlers sync.Map
}

// Records returns the engine's records.
func (e *Engine) Records() *Records { return &e.records }

// storable keeps from the store a key that it would refuse, which would fail the commit of everything beside it.
func storable(key string) bool {
	return len(key) <= 1024 && utf8.ValidString(key) && !strings.ContainsRune(key, 0)
}

// Get implements [record.Keeper].
func (r *Records) Get(ctx context.Context, kind, key string) (record.Record, error) {
	if !storable(key) {
		return record.Record{Kind: kind, Key: key}, nil
	}
	found, err := r.engine.record(ctx, kind, key)
	return found, refusal(err)
}

// List implements [record.Keeper].
func (r *Records) List(ctx context.Context, kind string, keys record.Range) ([]record.Record, error) {
	if !storable(keys.From) || !storable(keys.To) {
		return nil, nil
	}
	found, err := r.engine.store.Records(ctx, kind, keys)
	return found, refusal(err)
}

// Put implements [record.Keeper].
func (r *Records) Put(ctx context.Context, rec record.Record) (int64, error) {
	return Written(r.Write(ctx, rec))
}

// Write is Put with the answer of [PutRecordCall].
func (r *Records) Write(ctx context.Context, rec record.Record) (int64, error) {
	if !storable(rec.Key) {
		return 0, protocol.Errorf(protocol.Invalid, "%.40q can't name a %s: a name is up to 1024 bytes of UTF-8 with no NUL", rec.Key, rec.Kind)
	}
	return Ask(ctx, r.engine, PutRecordCall(rec))
}

// Written turns the answer of [PutRecordCall] into that of [record.Keeper.Put].
func Written(version int64, err error) (int64, error) {
	if err == nil && version < 0 {
		return 0, record.ErrChanged
	}
	return version, err
}

// Owns implements [record.Keeper].
func (*Records) Owns(string, string) (bool, <-chan struct{}) { return true, nil }

// Handle implements [record.Keeper].
func (r *Records) Handle(kind string, handler record.Handler) { r.handlers.Store(kind, handler) }

// Ask implements [record.Keeper].
func (r *Records) Ask(ctx context.Context, kind, key string, request []byte) ([]byte, error) {
	handler, found := r.handlers.Load(kind)
	if !found {
		return nil, protocol.Errorf(protocol.Unavailable, "the node that has this %s is still starting; try again", kind)
	}
	return handler.(record.Handler)(ctx, key, request)
}
