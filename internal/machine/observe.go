package machine

import (
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Name returns an event's type as its users see it.
func (t EventType) Name() protocol.EventType { return eventTypes[t].name }

// TaskName returns the name of a task, or "" for another node.
func (r *Run) TaskName(id flow.NodeID) string { return r.name(id) }

// IsCustomer reports whether a person answers a task.
func (r *Run) IsCustomer(id flow.NodeID) bool { return r.task(id).Kind == flow.KindCustomer }

// Failure returns why the run fails, or nil.
func (r *Run) Failure() *protocol.Failure { return r.failure(r.error) }

// TaskFailure returns the error of a task's latest attempt, or nil.
func (r *Run) TaskFailure(id flow.NodeID) *protocol.Failure { return r.failure(r.nodes[id].error) }

// Retried reports whether some task shows that the run has failed before and was taken up again.
func (r *Run) Retried() bool {
	for id := range r.nodes {
		if r.nodes[id].reason == onRetry {
			return true
		}
	}
	return false
}
