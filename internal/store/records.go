package store

import (
	"cmp"
	"math"

	"github.com/segno-flow/segno/protocol"
)

// All times are milliseconds since 1970.

// Flow is one version of a flow.
type Flow struct {
	Name     string
	Version  int
	Deployed int64
	Model    []byte // the JSON form
	Source   []byte
}

// Summary is what runs are listed by.
type Summary struct {
	ID      protocol.RunID
	Flow    string
	Version int
	Key     string
	Status  protocol.RunStatus
	Started int64
	Ended   int64
	Parent  protocol.RunID // in the same shard, or 0
}

// Run is a stored run.
type Run struct {
	Summary
	Wake  int64 // when the engine must look at it: a time, Claimed, or 0 for never
	State []byte
	Tail  []byte
	Parts map[int][]byte // on reading only
}

// Claimed is the Wake of a run with a task that a worker holds. A node that takes over loads those first.
const Claimed = 1

// Part is a piece of a large run's state.
type Part struct {
	Run    protocol.RunID
	Number int
	Data   []byte
}

// PartRange is the numbers of parts from From, and before To.
type PartRange struct{ From, To int }

// Has reports whether a number is in the range.
func (r PartRange) Has(number int) bool { return r.From <= number && number < r.To }

// Page is a finished piece of a run's index into the log. Last is the last sequence number that it covers.
type Page struct {
	Run  protocol.RunID
	Last uint32
	Data []byte
}

// Entry is some consecutive events of one run.
type Entry struct {
	ID   int64
	Data []byte
}

// Ticket is a task that waits in a queue.
type Ticket struct {
	Queue string
	Place
}

// Place orders the tickets of a queue.
type Place struct {
	Rank int32 // the negative of the run's priority
	Node int32
	Due  int64
	Run  protocol.RunID
}

// Front comes before every ticket.
var Front = Place{Rank: math.MinInt32}

// Compare orders by rank, then by the time of queueing.
func (p Place) Compare(q Place) int {
	switch {
	case p.Rank != q.Rank:
		return cmp.Compare(p.Rank, q.Rank)
	case p.Due != q.Due:
		return cmp.Compare(p.Due, q.Due)
	case p.Run != q.Run:
		return cmp.Compare(p.Run, q.Run)
	default:
		return cmp.Compare(p.Node, q.Node)
	}
}

// Before reports whether p is served first.
func (p Place) Before(q Place) bool { return p.Compare(q) < 0 }

// Backlog sums up a queue's tickets.
type Backlog struct {
	Queue   string
	Tickets int
	Oldest  int64
}

// Record is state that belongs to no run. Only the owner of its shard writes it.
type Record struct {
	Kind, Key string
	Version   int64
	Data      []byte
}

// KeyRange selects the keys from From, and before To unless that is empty. A Limit of 0 is none.
type KeyRange struct {
	From, To string
	Limit    int
}

// Wake is a time at which a run needs the engine.
type Wake struct {
	At  int64
	Run protocol.RunID
}

// Before orders by time, then by run.
func (w Wake) Before(v Wake) bool { return w.At < v.At || w.At == v.At && w.Run < v.Run }

// Batch is what one commit writes. No row appears twice in it. The store doesn't keep its memory.
type Batch struct {
	Created  []Run
	Advanced []Run // only State and Tail have changed
	Moved    []Run // Status, Ended or Wake too
	Parts    []Part
	Pages    []Page
	Entries  []Entry
	Enqueued []Ticket
	Dequeued []Ticket
	Records  []Record
	Dropped  []Record

	Labelled, Unlabelled []Label
	Mentions             []Mention // that may be stored already

	Erased        []protocol.RunID // with their parts, pages, labels and mentions
	ErasedEntries []int64
	Releases      []Release // by Ref, so that the commits of two nodes can't deadlock
}

// Empty reports whether the batch writes nothing.
func (b *Batch) Empty() bool {
	return len(b.Created)+len(b.Advanced)+len(b.Moved)+len(b.Parts)+len(b.Pages)+len(b.Entries)+len(b.Enqueued)+
		len(b.Dequeued)+len(b.Records)+len(b.Dropped)+len(b.Erased) == 0
}

// Reset empties the batch and keeps its capacity.
func (b *Batch) Reset() {
	*b = Batch{
		emptied(b.Created), emptied(b.Advanced), emptied(b.Moved), emptied(b.Parts),
		emptied(b.Pages), emptied(b.Entries), emptied(b.Enqueued), emptied(b.Dequeued), emptied(b.Records), emptied(b.Dropped),
		emptied(b.Labelled), emptied(b.Unlabelled), emptied(b.Mentions), emptied(b.Erased), emptied(b.ErasedEntries), emptied(b.Releases),
	}
}

func emptied[T any](rows []T) []T {
	clear(rows)
	return rows[:0]
}
