package machine

import (
	"slices"

	"github.com/segno-flow/segno/flow"
)

// A task that was done runs again after a resume, or after a retry if it was compensated. The chain stays where
// it is meanwhile, and all that had needed the task is held up, directly or through others.

// holdup is a node's part in that. It follows from the phases and flags, and is kept up to date edge by edge so
// that the end of one task costs no more than what it lets go.
type holdup struct {
	by               int32 // the edges that hold it up
	next, dependents bool  // the edges by which it holds up others
}

func (t *Turn) setPhase(id flow.NodeID, to phase) {
	t.edit(id).phase = to
	if t.holdups != nil {
		t.updateHoldups(id)
	}
}

func (t *Turn) beginAgain(id flow.NodeID) {
	if s := t.edit(id); !s.is(again) {
		s.flags |= again
		t.noteAgain(id)
	}
}

func (t *Turn) noteAgain(id flow.NodeID) {
	if t.holdups == nil {
		t.holdups = make([]holdup, len(t.nodes))
	}
	if t.task(id).Rerun {
		t.reruns++
	}
	t.updateHoldups(id)
}

// endAgain lets go what waited for a task to run again.
func (t *Turn) endAgain(id flow.NodeID) {
	if !t.nodes[id].is(again) {
		return
	}
	t.edit(id).flags &^= again
	if t.task(id).Rerun {
		t.reruns--
	}
	t.updateHoldups(id)
}

// updateHoldups passes on a change of one node, and wakes what is held up no longer.
func (t *Turn) updateHoldups(changed flow.NodeID) {
	for todo := []flow.NodeID{changed}; len(todo) > 0; todo = todo[1:] {
		id := todo[0]
		n, s, h := &t.Plan.Nodes[id], &t.nodes[id], &t.holdups[id]
		reached := s.isReached() // what follows a waiting node waits in any case
		if next := reached && (h.by > 0 || s.is(again) && !n.Async()); next != h.next {
			h.next = next
			todo = t.countEdges(todo, id, n.Next, next)
		}
		if dependents := reached && (h.by > 0 || s.is(again)); dependents != h.dependents {
			h.dependents = dependents
			todo = t.countEdges(todo, id, n.Dependents, dependents)
		}
	}
}

// countEdges adds or takes away the edges from one node, and appends the nodes for which that makes a difference.
func (t *Turn) countEdges(changed []flow.NodeID, from flow.NodeID, to []flow.NodeID, add bool) []flow.NodeID {
	for _, id := range to {
		switch h := &t.holdups[id]; {
		case !t.needs(id, from):
		case add:
			if h.by++; h.by == 1 {
				changed = append(changed, id)
			}
		default:
			if h.by--; h.by == 0 {
				changed = append(changed, id)
				t.wake(id)
			}
		}
	}
	return changed
}

// needs reports whether an edge holds a node up. A handler needs what came before the guarded step, but not the
// step itself.
func (r *Run) needs(id, from flow.NodeID) bool {
	n := &r.Plan.Nodes[id]
	return n.Op != flow.OpCatch || from == n.Entry
}

func (r *Run) isHeldUp(id flow.NodeID) bool { return r.holdups != nil && r.holdups[id].by > 0 }

// heldUpBy returns the nearest task that runs again, of those that hold a node up.
func (r *Run) heldUpBy(id flow.NodeID) flow.NodeID {
	for {
		n := &r.Plan.Nodes[id]
		if i := slices.IndexFunc(n.After, func(from flow.NodeID) bool { return r.holdups[from].next && r.needs(id, from) }); i >= 0 {
			if id = n.After[i]; r.nodes[id].is(again) && !r.Plan.Nodes[id].Async() {
				return id
			}
			continue
		}
		id = n.DependsOn[slices.IndexFunc(n.DependsOn, func(from flow.NodeID) bool { return r.holdups[from].dependents })]
		if r.nodes[id].is(again) {
			return id
		}
	}
}

// holds reports whether a task, if open, can't be completed for now.
func (r *Run) holds(id flow.NodeID) bool {
	task := r.task(id)
	return r.isHeldUp(id) && task.Kind == flow.KindCustomer && task.Role == ""
}
