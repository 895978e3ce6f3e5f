package record

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

// Table is the records of one kind, each a T in JSON.
type Table[T any] struct {
	Keeper Keeper
	Kind   string
}

// Entry is a record of a [Table]. If there is none, its Version is 0 and its Value is zero.
type Entry[T any] struct {
	Key     string
	Version int64
	Value   T
}

// Get reads an entry.
func (t Table[T]) Get(ctx context.Context, key string) (Entry[T], error) {
	r, err := t.Keeper.Get(ctx, t.Kind, key)
	if err != nil || r.Version == 0 {
		return Entry[T]{Key: key}, err
	}
	return t.decode(r)
}

// List reads entries, by key.
func (t Table[T]) List(ctx context.Context, keys Range) ([]Entry[T], error) {
	records, err := t.Keeper.List(ctx, t.Kind, keys)
	entries := make([]Entry[T], len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		entries[i], err = t.decode(records[i])
	}
	if err != nil {
		return nil, err
	}
	return entries, nil
}

func (t Table[T]) decode(r Record) (Entry[T], error) {
	entry := Entry[T]{Key: r.Key, Version: r.Version}
	if err := json.Unmarshal(r.Data, &entry.Value); err != nil {
		return entry, protocol.Errorf(protocol.Internal, "the stored %s %q is damaged: %v", t.Kind, r.Key, err)
	}
	return entry, nil
}

// Put writes an entry as [Keeper.Put] does, and gives it its new version.
func (t Table[T]) Put(ctx context.Context, entry *Entry[T]) error {
	data, err := json.Marshal(entry.Value, json.Deterministic(true))
	if err != nil {
		return protocol.Errorf(protocol.Invalid, "the %s %q can't be stored: %v", t.Kind, entry.Key, err)
	}
	version, err := t.Keeper.Put(ctx, Record{Kind: t.Kind, Key: entry.Key, Version: entry.Version, Data: data})
	if err == nil {
		entry.Version = version
	}
	return err
}

// Update reads an entry, changes it and writes it, again if another writer came between.
func (t Table[T]) Update(ctx context.Context, key string, change func(*Entry[T]) error) (Entry[T], error) {
	for {
		entry, err := t.Get(ctx, key)
		if err == nil {
			err = change(&entry)
		}
		if err == nil {
			err = t.Put(ctx, &entry)
		}
		if !errors.Is(err, ErrChanged) {
			return entry, err
		}
	}
}

// Delete removes an entry, and reports whether there was one.
func (t Table[T]) Delete(ctx context.Context, key string) (bool, error) {
	for {
		r, err := t.Keeper.Get(ctx, t.Kind, key)
		if err != nil || r.Version == 0 {
			return false, err
		}
		r.Data = nil
		if _, err := t.Keeper.Put(ctx, r); !errors.Is(err, ErrChanged) {
			return err == nil, err
		}
	}
}
