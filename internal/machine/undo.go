package machine

import (
	"cmp"
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Undoing is one mechanism for guards, resets, cancelling and failure. It marks tasks as owed, and freezes the
// nodes that must not move until those are compensated. A run compensates one task at a time, the latest first.

func (t *Turn) undoAll() {
	for id := range t.Plan.End {
		if t.task(id) != nil {
			t.undoTask(id)
		}
	}
}

func (t *Turn) undoTask(id flow.NodeID) {
	s := &t.nodes[id]
	if s.status == open {
		t.abandon(id, true)
	}
	if t.Plan.Nodes[id].Compensator != 0 && s.mayHaveEffect() && !s.is(waived) {
		t.owe(id)
	}
}

func (t *Turn) owe(id flow.NodeID) {
	if s := t.edit(id); !s.is(owed) {
		s.flags |= owed
		t.owed, t.sorted = append(t.owed, id), false
		t.freeze(id)
	}
}

func (t *Turn) freeze(id flow.NodeID) {
	if s := t.edit(id); !s.is(frozen) {
		s.flags |= frozen
		t.frozen = append(t.frozen, id)
	}
}

func (t *Turn) abandon(id flow.NodeID, undo bool) {
	t.record(Event{Type: taskCancelled, Node: id})
	t.edit(id).flags |= abandoned
	t.withdraw(id, cancelled, undo)
}

// withdraw takes an open task back. If it is to be undone and a worker holds it, the lease runs on, so that the
// compensation can't overtake the work.
func (t *Turn) withdraw(id flow.NodeID, status status, undo bool) {
	held := t.nodes[id].stage == leased
	if held {
		t.Effects = append(t.Effects, Effect{Kind: Revoke, Node: id})
	}
	if held && undo && t.Plan.Nodes[id].Compensator != 0 {
		t.awaited++
	} else {
		t.setStage(id, idle, 0)
	}
	t.settle(id, status)
}

func (t *Turn) recordLateResult(id flow.NodeID, result Result) {
	s := t.edit(id)
	event := Event{Type: lateOutput, Node: id, Attempt: s.attempt, Payload: result.Output}
	if result.Error != nil {
		event.Type, event.Payload = lateError, encodeFailure(result.Error)
	}
	switch payload := t.record(event); {
	case result.Error == nil:
		s.output = payload
		if s.status != timedOut {
			s.error = Payload{}
		}
	case s.status != timedOut:
		s.error = payload
	}
	t.endAwait(id)
}

func (t *Turn) endAwait(id flow.NodeID) {
	t.setStage(id, idle, 0)
	t.edit(id).settled = t.LastSeq
	t.awaited--
	t.sorted = false
}

func (r *Run) compensator() flow.NodeID { return r.Plan.Nodes[r.undoing].Compensator }

// compensate opens the next compensation if it can. It reports whether nothing is owed any more.
func (t *Turn) compensate() bool {
	for t.undoing == 0 && t.awaited == 0 {
		if len(t.owed) == 0 {
			return true
		}
		if !t.sorted {
			slices.SortFunc(t.owed, func(a, b flow.NodeID) int {
				return cmp.Or(cmp.Compare(t.nodes[a].settled, t.nodes[b].settled), cmp.Compare(a, b))
			})
			t.sorted = true
		}
		t.undoing, t.owed = t.owed[len(t.owed)-1], t.owed[:len(t.owed)-1]
		if !t.nodes[t.undoing].mayHaveEffect() { // it was awaited, and ended in a final error
			t.endCompensation()
			continue
		}
		t.rewind(t.compensator(), toCompensate)
		t.edit(t.compensator()).key = 0 // it may have been skipped for another task, with its outcome unknown
		t.openCompensation()
	}
	return false
}

func (t *Turn) openCompensation() {
	id := t.compensator()
	expr := t.Plan.Nodes[id].Expr
	if expr == nil {
		t.openWith(id, nil, nil)
		return
	}
	input, failure := t.evaluate(expr, scope{Turn: t, undoes: t.undoing})
	if failure == nil && string(input) == "null" {
		t.waive(Event{Type: taskSkipped, Node: id, Detail: "there is nothing to undo for " + t.name(t.undoing)})
		return
	}
	t.openWith(id, input, failure)
}

func (t *Turn) compensationDone() {
	t.record(Event{Type: taskCompensated, Node: t.undoing})
	t.edit(t.undoing).status = compensated
	t.endCompensation()
}

func (t *Turn) waive(why Event) {
	t.record(why)
	t.edit(t.compensator()).status = pending
	t.edit(t.undoing).flags |= waived
	t.endCompensation()
}

func (t *Turn) endCompensation() {
	t.edit(t.undoing).flags &^= owed
	t.undoing = 0
}

// Skip gives up the compensating task at which the run is stuck.
func (t *Turn) Skip(task string) error {
	id, err := t.find(task)
	if err != nil {
		return err
	}
	if t.Status() != protocol.Stuck {
		return conflict("can't skip %s: run %s is %s, and only a compensation at which a run is stuck can be skipped", task, t.ID, t.Status())
	}
	if id != t.compensator() {
		return conflict("can't skip %s: run %s is stuck at %s", task, t.ID, t.name(t.compensator()))
	}
	t.waive(Event{Type: taskSkipped, Node: id, Actor: t.Actor, Detail: t.name(t.undoing) + " stays as it is"})
	t.advance()
	return nil
}

// thaw lets the frozen nodes move, now that nothing is owed.
func (t *Turn) thaw() {
	slices.Sort(t.frozen)
	for _, id := range t.frozen {
		s := t.edit(id)
		if s.is(cleared) {
			t.wipe(id)
		}
		s.flags &^= frozen
		if t.Plan.Nodes[id].Op == flow.OpCatch && s.phase == active {
			t.pass(id)
		}
		t.wake(id)
	}
	t.frozen = nil
}
