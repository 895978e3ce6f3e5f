// Package machine says what every command means for a run. It is pure: time comes in with the command, and
// what leaves is changed state, events for the run's [Journal], and [Effect]s for the engine.
package machine

import (
	"bytes"
	"iter"
	"maps"
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Seq numbers the events of a run from 1. An event's Seq also names what it began: an execution or an attempt.
type Seq uint32

// Payload refers to the JSON that an event carries. The zero Payload is null.
type Payload struct {
	Seq  Seq
	Size uint32
}

// Journal is a run's history, in which each payload is written once.
type Journal interface {
	Append(Event)
	// Payload returns what an event carries. If it can't, it is for the Journal to see that nothing is committed.
	Payload(Seq) []byte
	// Prefetch says that the payloads of these events, which are in order, are about to be asked for. It takes over the slice.
	Prefetch([]Seq)
}

// Identity is what never changes about a run.
type Identity struct {
	ID      protocol.RunID
	Plan    *flow.Plan
	Version int
	Key     string
	Started Time
}

// Run is the state of one run.
type Run struct {
	Identity
	Journal Journal
	header
	nodes []node                  // by flow.NodeID
	pages map[int]*[PartSize]node // the items of tasks with each, by part
	index
}

// Origin is what a run is started with, apart from its input.
type Origin struct {
	Nonce    uint64 // random: makes idempotency keys unique beyond this store, and seeds jitter
	Priority int32
	Notify   string
	Trace    protocol.Trace
	Labels   Labels // which the flow's own may change later

	kin kin
}

type header struct {
	Origin
	LastSeq Seq
	Ended   Time

	ending               ending
	cause                flow.NodeID // the finish or abort that ends it, or what failed
	undoing              flow.NodeID // the task being compensated
	input, output, error Payload
	notices              uint32 // endings that the completion queue has yet to acknowledge
	paused               Time   // since when
	eras                 []era
	outlived             string // the names, between spaces, of done tasks that upgrades have dropped
}

// ending is what a run comes to once all is undone.
type ending uint8

const (
	goesOn ending = iota
	completes
	fails
	isCancelled
)

// Status says where the run stands.
func (r *Run) Status() protocol.RunStatus {
	switch {
	case r.Ended != 0:
		return [...]protocol.RunStatus{completes: protocol.Completed, fails: protocol.Failed, isCancelled: protocol.Cancelled}[r.ending]
	case r.paused != 0:
		return protocol.Paused
	case r.StuckAt() != 0:
		return protocol.Stuck
	case r.ending == fails || r.ending == isCancelled:
		return protocol.Compensating
	default:
		return protocol.Running
	}
}

// edit returns a node for changing.
func (r *Run) edit(id flow.NodeID) *node {
	if part := int(id) / PartSize; part == 0 {
		r.first.current &^= 1 << id
	} else if !r.changed[part] {
		if r.changed == nil {
			r.changed = map[int]bool{}
		}
		r.changed[part] = true
	}
	if id.IsItem() {
		return &r.page(int(id) / PartSize)[id%PartSize]
	}
	return &r.nodes[id]
}

// node returns the state of a node or an item, for reading.
func (r *Run) node(id flow.NodeID) *node {
	if id.IsItem() {
		return r.item(id)
	}
	return &r.nodes[id]
}

// spec returns what the plan says of a node, or of an item's task.
func (r *Run) spec(id flow.NodeID) *flow.Node { return &r.Plan.Nodes[r.Plan.Owner(id)] }

func (r *Run) isCompensator(id flow.NodeID) bool { return id > r.Plan.End && id < r.noticeNode() }

func (r *Run) task(id flow.NodeID) *flow.Task {
	if id == r.noticeNode() {
		return noticeTask
	}
	return r.spec(id).Task
}

// name returns the name of a task or an item, or "" for another node.
func (r *Run) name(id flow.NodeID) string {
	if id == r.noticeNode() {
		return noticeTask.Name
	}
	return r.Plan.Name(id)
}

// find is the reverse of name.
func (r *Run) find(name string) (flow.NodeID, error) {
	task, index := protocol.SplitTask(name)
	id, ok := r.Plan.TaskNode(task)
	switch {
	case !ok || index >= 0 && !r.isList(id) || index >= flow.MaxItems:
		return 0, protocol.Errorf(protocol.NotFound, "flow %s, version %d, has no task %.100q", r.Plan.Flow.Name, r.Version, name)
	case index >= 0:
		return r.Plan.Item(id, index), nil
	default:
		return id, nil
	}
}

func (r *Run) has(id flow.NodeID) bool {
	return id >= 0 && (int(id) < len(r.nodes) || r.pages[int(id)/PartSize] != nil)
}

// all visits the nodes, and then the items.
func (r *Run) all() iter.Seq2[flow.NodeID, *node] {
	return func(yield func(flow.NodeID, *node) bool) {
		for id := range r.nodes {
			if !yield(flow.NodeID(id), &r.nodes[id]) {
				return
			}
		}
		if len(r.pages) == 0 {
			return
		}
		for _, part := range slices.Sorted(maps.Keys(r.pages)) {
			page := r.pages[part]
			for i := range page {
				if !yield(flow.NodeID(part*PartSize+i), &page[i]) {
					return
				}
			}
		}
	}
}

// read returns a payload's JSON, or nil for null.
func (r *Run) read(p Payload) []byte {
	if p.Seq == 0 {
		return nil
	}
	return r.Journal.Payload(p.Seq)
}

// carries reports whether a payload is the given JSON, to the letter.
func (r *Run) carries(p Payload, json []byte) bool {
	return bytes.Equal(orNull(r.read(p)), orNull(json))
}
