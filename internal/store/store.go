// Package store says what the engine needs of a database. A store keeps bytes, and knows no rules.
//
// Histories lie in one log that only grows at its end, because that writes far fewer pages than a tree ordered by
// run. Each run has an index into the log by sequence number: its newest part is the run's Tail, and the rest are
// Pages.
package store

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

// Store is a database. Reads see all that was committed before they began, and may run at any time.
type Store interface {
	// Commit writes a batch whole or not at all, and returns when it is on disk. One goroutine calls it. After an
	// error the batch may or may not have been written, and Settle must succeed before the next Commit.
	// In a store that nodes share, even an empty batch fails if this node has lost its shards.
	Commit(ctx context.Context, batch *Batch) error
	// Settle makes sure that no earlier Commit can still land.
	Settle(ctx context.Context) error
	// Reserve returns the first of n numbers of a counter that are never given out again.
	Reserve(ctx context.Context, counter Counter, n int64) (int64, error)
	// Secret returns the store's random key, which all nodes share.
	Secret(ctx context.Context) ([]byte, error)

	// AddFlow stores a version, and reports false if that version exists.
	AddFlow(ctx context.Context, flow Flow) (bool, error)
	// Flow returns a version of a flow, or nil.
	Flow(ctx context.Context, name string, version int) (*Flow, error)
	// Latest returns the number of a flow's latest version, or 0.
	Latest(ctx context.Context, name string) (int, error)
	// Flows lists the latest version of each flow by name, without Model and Source.
	Flows(ctx context.Context) ([]Flow, error)

	// Runs returns those of the runs that exist, in any order, each with its parts as of one moment. It doesn't read
	// the parts that are skipped, whose ranges are in order.
	Runs(ctx context.Context, ids []protocol.RunID, skipped ...PartRange) ([]Run, error)
	// Head returns a run without its parts, or nil.
	Head(ctx context.Context, id protocol.RunID) (*Run, error)
	// Keyed lists the runs, of any flow, that have one of these start keys.
	Keyed(ctx context.Context, keys []string) ([]Summary, error)
	// List returns runs by start time and id, descending.
	List(ctx context.Context, filter Filter) ([]Summary, error)
	// Count returns how many runs List would, without a limit.
	Count(ctx context.Context, filter Filter) (int, error)
	// Children lists the first children of a run, by id.
	Children(ctx context.Context, parent protocol.RunID, limit int) ([]protocol.RunID, error)
	// Labels returns the Run and Pair of each label of some runs, in any order.
	Labels(ctx context.Context, runs []protocol.RunID) ([]Label, error)
	// Mentions returns each file that any of some runs mentions, in any order.
	Mentions(ctx context.Context, runs []protocol.RunID) ([]string, error)
	// Pages lists, in order, a run's pages whose Last is at least from.
	Pages(ctx context.Context, run protocol.RunID, from uint32, limit int) ([]Page, error)
	// Entries returns entries of the log, in any order.
	Entries(ctx context.Context, ids []int64) ([]Entry, error)

	// Queues lists the queues that have tickets, in any shard.
	Queues(ctx context.Context) ([]string, error)
	// Backlogs counts the tickets of the named queues, or of all, leaving out those with none.
	Backlogs(ctx context.Context, queues []string) ([]Backlog, error)
	// Tickets lists, in order, the tickets of a queue that come after a place.
	Tickets(ctx context.Context, shards Shards, queue string, after Place, limit int) ([]Place, error)
	// Wakes lists, in order, the wake-ups that come after one and are due by until.
	Wakes(ctx context.Context, shards Shards, after Wake, until int64, limit int) ([]Wake, error)

	// Records lists records of a kind, by key.
	Records(ctx context.Context, kind string, keys KeyRange) ([]Record, error)

	Close() error
}

// Counter names a source of ids.
type Counter string

// The counters.
const (
	RunCounter   Counter = "run"
	EntryCounter Counter = "entry"
)

// Filter selects runs. Fields that are zero match all.
type Filter struct {
	Flow       string
	Key        string
	Statuses   []protocol.RunStatus // any of them
	Labels     []string             // all of these pairs
	NoChildren bool                 // but for those that are stuck, which their parents wait for
	Since      int64
	Before     Cursor
	Limit      int
}

// Cursor is a place in a list of runs.
type Cursor struct {
	Started int64
	ID      protocol.RunID
}
