package machine

import (
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Name returns an event's type as its users see it.
func (t EventType) Name() protocol.EventType { return eventTypes[t].name }

// TaskName returns the name of a task, or "" for another node.
func (r *Run) TaskName(id flow.NodeID) string { return r.name(id) }

// IsQueued reports whether a task is of a kind that waits in a queue.
func (r *Run) IsQueued(id flow.NodeID) bool { return r.task(id).Kind.Queued() }

// IsNotice reports whether a node is the notice of the run's ending.
func (r *Run) IsNotice(id flow.NodeID) bool { return id == r.noticeNode() }

// Failure returns why the run fails, or nil.
func (r *Run) Failure() *protocol.Failure { return r.failure(r.error) }

// TaskFailure returns the error of a task's latest attempt, or nil.
func (r *Run) TaskFailure(id flow.NodeID) *protocol.Failure { return r.failure(r.node(id).error) }

// Retried reports whether the run shows that it has ended before and was taken up again.
func (r *Run) Retried() bool {
	for id := range r.nodes {
		if r.nodes[id].reason == onRetry {
			return true
		}
	}
	return r.kin.reopened
}
