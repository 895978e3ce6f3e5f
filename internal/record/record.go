// Package record is durable state that belongs to no run: schedules, tokens, stacks and pools. A record has a kind and
// a key, which hash to a shard. Only that shard's owner writes it, in the same fenced commits as its runs.
package record

import (
	"context"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// Record is one record. Its Version rises with each write, and is 0 if there is no such record.
type Record = store.Record

// Range selects the keys from From, and before To unless that is empty. A Limit of 0 is none.
type Range = store.KeyRange

// Prefix selects the keys that begin with prefix, which must not be empty and must end in an ASCII character.
func Prefix(prefix string) Range {
	last := len(prefix) - 1
	return Range{From: prefix, To: prefix[:last] + string(rune(prefix[last]+1))}
}

// ErrChanged refuses a write to a record that has changed since it was read.
var ErrChanged = protocol.Errorf(protocol.Conflict, "it was changed meanwhile; read it again")

// Handler answers a request about a key, on the node that owns it. It may wait, but for no more than 15 s, since it
// doesn't learn when a caller on another node gives up. If it returns [protocol.Unavailable], as it should once its
// node has lost the key, the request is made again at the new owner, so a request must be safe to repeat.
type Handler func(ctx context.Context, key string, request []byte) ([]byte, error)

// Keeper keeps records. All its methods work on any node.
type Keeper interface {
	// Get reads a record from the store.
	Get(ctx context.Context, kind, key string) (Record, error)
	// List reads records from the store, by key.
	List(ctx context.Context, kind string, keys Range) ([]Record, error)
	// Put writes a record if the stored one still has r.Version, and returns the new version when it is on disk; else
	// it fails with [ErrChanged]. Empty Data deletes it. After [protocol.Unavailable], read it again to know.
	Put(ctx context.Context, r Record) (version int64, err error)

	// Owns reports whether this node is the one to act on a key. The channel is closed when that may have changed, for
	// any key. A node that was frozen can be wrong for a moment, so Put before you act outside.
	Owns(kind, key string) (owns bool, changed <-chan struct{})
	// Handle sets this node's handler for a kind.
	Handle(kind string, handler Handler)
	// Ask passes a request to the handler of the key's owner, waiting out a failover if need be.
	Ask(ctx context.Context, kind, key string, request []byte) ([]byte, error)
}
