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

func (r *Run) aborted() bool { return r.Plan.Nodes[r.cause].Op == flow.OpAbort }

// mayRetry reports whether the run has failed, and an operator can take it up again.
func (r *Run) mayRetry() bool {
	return r.Status() == protocol.Failed && !r.aborted() && r.kin.parent == 0
}

// Retry takes up a failed run again, or the compensation at which a run is stuck.
func (t *Turn) Retry() error {
	status := t.Status()
	switch {
	case status != protocol.Stuck && status != protocol.Failed:
		return conflict("can't retry: run %s is %s, and only a failed or stuck run can be retried", t.ID, status)
	case status == protocol.Failed && t.kin.parent != 0:
		return conflict("can't retry: run %s is a child, whose parent has had its failure; a retry of run %s takes it up again", t.ID, t.kin.root)
	case status == protocol.Failed && t.aborted():
		return conflict("can't retry: the flow aborted run %s (%s); start a new run", t.ID, t.Plan.Nodes[t.cause].Step.Text)
	}
	t.record(Event{Type: runRetried, Actor: t.Actor})
	if status == protocol.Stuck {
		t.rewind(t.compensator(), toCompensate)
		t.openCompensation()
	} else {
		t.takeUp()
	}
	t.advance()
	return nil
}

// takeUp reopens what a failure ended. The chain stands where it stood, so decisions are remembered.
func (t *Turn) takeUp() {
	t.ending, t.cause, t.Ended, t.error = goesOn, 0, 0, Payload{}
	for id := range t.Plan.End + 1 {
		t.wake(id)
		s := &t.nodes[id]
		if s.phase == skipped || s.phase == dropped {
			continue
		}
		if t.Plan.Nodes[id].Op == flow.OpResetTo {
			t.edit(id).attempt = 0
		}
		if s.status == pending || s.status == done {
			t.unwaive(id)
			continue
		}
		if s.status == compensated && s.phase == passed {
			t.beginAgain(id)
		}
		t.rewind(id, onRetry)
	}
}
