package machine

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

func encodeFailure(f *protocol.Failure) []byte {
	data, _ := json.Marshal(f, jsontext.AllowInvalidUTF8(true)) // with that option, nothing in a Failure can be refused
	return data
}

func decodeFailure(data []byte) *protocol.Failure {
	if data == nil {
		return nil
	}
	var f protocol.Failure
	if err := json.Unmarshal(data, &f); err != nil {
		f.Message = string(data)
	}
	return &f
}

func (r *Run) failure(p Payload) *protocol.Failure { return decodeFailure(r.read(p)) }

// failTask ends an open task for good.
func (t *Turn) failTask(id flow.NodeID, failure *protocol.Failure) {
	s := t.edit(id)
	s.error = t.record(Event{Type: taskFailed, Node: id, Attempt: s.attempt, Payload: encodeFailure(failure)})
	if id == t.noticeNode() {
		t.closeNotice(failed)
		return
	}
	t.setStage(id, idle, 0)
	t.settle(id, failed)
	t.taskFailed(id, failure)
}

func (t *Turn) taskFailed(id flow.NodeID, failure *protocol.Failure) {
	switch {
	case id.IsItem():
		t.itemFailed(id, failure)
	case id > t.Plan.End:
		t.record(Event{Type: runStuck, Node: id})
	case t.nodes[id].phase == waiting:
		// A reset left it in flight. Its failure counts when the chain reaches it again.
	default:
		t.fail(id, failure)
	}
}

// fail hands the failure of a task, decision or resetTo to its guard, or else fails the run.
func (t *Turn) fail(id flow.NodeID, failure *protocol.Failure) {
	var guard flow.NodeID
	if t.nodes[id].status == timedOut {
		guard = t.Plan.GuardOf(id, flow.StepOnTimeout)
	}
	if guard == 0 {
		guard = t.Plan.GuardOf(id, flow.StepOnFailure)
	}
	if guard == 0 {
		t.failRun(id, failure)
		return
	}
	event := Event{Type: handlerStarted, Node: id, Detail: string(t.Plan.Nodes[guard].Step.Kind)}
	if t.task(id) == nil {
		event.Payload = encodeFailure(failure) // a decision has no event of its own to say why
	}
	t.record(event)
	t.catch(guard)
}

// catch undoes a guarded step. Its handler starts when the undoing ends.
func (t *Turn) catch(guard flow.NodeID) {
	catch := t.Plan.Nodes[guard].Catch
	for id := guard + 1; id < catch; id++ {
		if s := t.edit(id); s.phase != skipped {
			t.setPhase(id, dropped)
			s.answer = Payload{}
		}
		if t.task(id) != nil {
			t.undoTask(id)
			t.wake(t.Plan.Nodes[id].Readers...)
		}
	}
	if t.nodes[catch].phase == skipped { // the step had ended well, and failed on running again
		for id := catch; id <= t.Plan.Nodes[catch].Last; id++ {
			t.setPhase(id, waiting)
			t.nodes[id].scanned = 0
		}
	}
	t.freeze(catch)
	t.setPhase(catch, active)
	if t.hasPassed(t.Plan.Nodes[guard].Last) {
		t.nodes[catch].flags |= late
	}
}

// handlerEnded lets go what waited for the tasks of a failed step.
func (t *Turn) handlerEnded(guard flow.NodeID) {
	for id := guard + 1; id < t.Plan.Nodes[guard].Catch; id++ {
		if t.task(id) == nil {
			continue
		}
		if t.nodes[id].is(again) {
			t.skipDependents(id)
		}
		t.endAgain(id)
		t.announce(id)
	}
}

// skipDependents is for a task that was lost while it ran again. The steps that depend on it had begun on the
// strength of its earlier outcome. Those that are still waiting for the new one can't go on.
func (t *Turn) skipDependents(lost flow.NodeID) {
	for _, gate := range t.Plan.Nodes[lost].Dependents {
		if n := &t.Plan.Nodes[gate]; n.Op == flow.OpGate && !slices.Contains(n.Tolerates, lost) && t.hasPassed(gate) && t.isUnfinished(gate) {
			t.skipGated(gate, lost)
		}
	}
}

// isUnfinished reports whether a gated step has more to do than finish the work that is in flight.
func (r *Run) isUnfinished(gate flow.NodeID) bool {
	for id := gate + 1; id < r.Plan.Nodes[gate].Last; id++ {
		switch op, s := r.Plan.Nodes[id].Op, &r.nodes[id]; {
		case s.phase == skipped || s.phase == dropped:
		case op == flow.OpTask && (s.phase == waiting || s.status == pending || s.status == open && r.holds(id)),
			s.phase == waiting && (op == flow.OpDecision || op == flow.OpFinish || op == flow.OpAbort || op == flow.OpResetTo):
			return true
		}
	}
	return false
}

func (t *Turn) failRun(cause flow.NodeID, failure *protocol.Failure) {
	named := protocol.Failure{Task: t.name(cause)}
	if failure != nil {
		named.Code, named.Message = failure.Code, failure.Message
	}
	t.error = t.record(Event{Type: runFailing, Node: cause, Payload: encodeFailure(&named)})
	t.ending, t.cause = fails, cause
	t.undoAll()
}

// Cancel undoes the run and ends it. Cancelling again changes nothing.
func (t *Turn) Cancel() error {
	switch {
	case t.ending == isCancelled:
		return nil
	case t.Ended != 0 || t.ending == completes:
		return t.requireRunning("cancel")
	case t.ending == fails:
		return conflict("can't cancel: run %s has failed and is being undone already; it is %s", t.ID, t.Status())
	}
	t.unpause(Event{Detail: "to be cancelled"})
	t.record(Event{Type: runCancelling, Actor: t.Actor})
	t.ending, t.cause = isCancelled, 0
	t.undoAll()
	t.advance()
	return nil
}
