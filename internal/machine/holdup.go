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
	by               [2]int32 // the edges that hold it up, by way
	next, dependents bool     // the edges by which it holds up others
}

// way says whether a node was skipped. A skipped task settles what depends on it, so it passes on what had to
// happen for it to be skipped, which is not what it would have waited for.
type way int

const (
	taken way = iota
	notTaken
)

func (r *Run) wayOf(id flow.NodeID) way {
	if r.nodes[id].phase == skipped {
		return notTaken
	}
	return taken
}

// needs reports whether an edge holds a node up, be it of the chain or else of dependsOn.
func (r *Run) needs(id, from flow.NodeID, ofChain bool, w way) bool {
	if n := &r.Plan.Nodes[id]; n.Op == flow.OpCatch {
		return from == n.Entry || w == notTaken // a handler that runs can't wait for its own step
	}
	return ofChain || w == taken
}

func (t *Turn) setPhase(id flow.NodeID, to phase) {
	s := t.edit(id)
	wasLost := s.isLost()
	s.phase, s.flags = to, s.flags&^(spared|forfeited)
	if wasLost && to == skipped {
		s.flags |= forfeited
	}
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
	if t.nodes[id].is(resumed) {
		t.reruns++
	}
	t.updateHoldups(id)
}

// endAgain lets go what waited for a task to run again.
func (t *Turn) endAgain(id flow.NodeID) {
	if !t.nodes[id].is(again) {
		return
	}
	if t.nodes[id].is(resumed) {
		t.reruns--
	}
	t.edit(id).flags &^= again | resumed
	t.updateHoldups(id)
}

// updateHoldups passes on a change of one node, and wakes what is held up no longer.
func (t *Turn) updateHoldups(changed flow.NodeID) {
	for todo := []flow.NodeID{changed}; len(todo) > 0; todo = todo[1:] {
		id := todo[0]
		n, s, h := &t.Plan.Nodes[id], &t.nodes[id], &t.holdups[id]
		holds := s.phase != waiting && t.isHeldUp(id) // what follows a waiting node waits in any case
		runsAgain := s.isReached() && s.is(again)
		idleHandler := n.Op == flow.OpHandled && s.phase == skipped
		if next := holds && !idleHandler || runsAgain && !n.Async(); next != h.next {
			h.next = next
			todo = t.countEdges(todo, id, true, next)
		}
		if dependents := holds || runsAgain; dependents != h.dependents {
			h.dependents = dependents
			todo = t.countEdges(todo, id, false, dependents)
		}
	}
}

// countEdges adds or takes away edges from one node, and appends the nodes for which that makes a difference.
func (t *Turn) countEdges(changed []flow.NodeID, from flow.NodeID, ofChain, add bool) []flow.NodeID {
	to, change := t.Plan.Nodes[from].Dependents, int32(-1)
	if ofChain {
		to = t.Plan.Nodes[from].Next
	}
	if add {
		change = 1
	}
	for _, id := range to {
		was := t.isHeldUp(id)
		for _, w := range [...]way{taken, notTaken} {
			if t.needs(id, from, ofChain, w) {
				t.holdups[id].by[w] += change
			}
		}
		if t.isHeldUp(id) != was {
			changed = append(changed, id)
			t.wake(id)
			if task := t.task(id); task != nil && task.Kind == flow.KindSubflow {
				t.tellChildren(id, pleaseHold)
			}
		}
	}
	return changed
}

func (r *Run) isHeldUp(id flow.NodeID) bool {
	return r.holdups != nil && r.holdups[id].by[r.wayOf(id)] > 0
}

// heldUpBy returns the nearest task that runs again, of those that hold a node up.
func (r *Run) heldUpBy(id flow.NodeID) flow.NodeID {
	for {
		n := &r.Plan.Nodes[id]
		holdsIt := func(from flow.NodeID) bool { return r.holdups[from].next && r.needs(id, from, true, r.wayOf(id)) }
		if i := slices.IndexFunc(n.After, holdsIt); i >= 0 {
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
	return r.isHeld(id) && task.Kind == flow.KindCustomer && task.Role == ""
}

// isHeld reports whether a task or item waits for one that runs again, in this run or in one above it.
func (r *Run) isHeld(id flow.NodeID) bool {
	return r.isHeldUp(r.Plan.Owner(id)) || r.kin.held && r.ending == goesOn && !r.isCompensator(id)
}

// holder names what a task that is held waits for.
func (r *Run) holder(id flow.NodeID) string {
	if task := r.Plan.Owner(id); r.isHeldUp(task) {
		return r.name(r.heldUpBy(task))
	}
	return "a task of its parent run"
}
