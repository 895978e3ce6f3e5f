package machine

import (
	"fmt"
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// nullAnswer is a reset's output of null, which unlike no output completes the task.
var nullAnswer = Payload{Size: 1}

func (p Payload) orNull() Payload {
	if p.Seq == 0 {
		return Payload{}
	}
	return p
}

// Reset goes back to an earlier task, and undoes all that came after it.
func (t *Turn) Reset(req protocol.ResetRequest) error {
	to, err := t.find(req.To)
	if err != nil {
		return err
	}
	if err := t.checkReset(to, t.Actor, req); err != nil {
		return err
	}
	if t.Ended != 0 {
		t.record(Event{Type: runRetried, Detail: "for a reset"})
		t.takeUp()
	}
	answer := t.record(Event{Type: runReset, Node: to, Actor: t.Actor, Forced: req.Force, Payload: req.Output})
	if len(req.Output) > 0 && answer.Seq == 0 {
		answer = nullAnswer
	}
	if len(req.Output) > 0 {
		t.noteAnswer(to)
	}
	t.goBack(to)
	t.edit(to).answer = answer
	t.advance()
	return nil
}

// goBack takes back a task, all that came after it, and any others.
func (t *Turn) goBack(to flow.NodeID, others ...flow.NodeID) {
	affected := newAftermath(t.Run)
	for _, id := range affected.of(to, others...) {
		t.takeBack(id, id == to, affected.awaits[id])
	}
	t.edit(to).flags |= target
}

// A loop that never ends, or never waits, fails its run and no more. A resetTo counts its passes in attempt.
const (
	maxPasses       = 10_000
	maxPassesAtOnce = 2 * protocol.MaxEarlySignals // each of those may make one
)

func (t *Turn) resetTo(id flow.NodeID) {
	n, s := &t.Plan.Nodes[id], t.edit(id)
	note, failure := t.evaluate(n.Expr, scope{Turn: t})
	refuse := func(code, format string, args ...any) {
		failure = &protocol.Failure{Code: code, Message: "resetTo(" + t.name(n.Target) + ") " + fmt.Sprintf(format, args...)}
	}
	switch to := &t.nodes[n.Target]; {
	case s.attempt >= maxPasses:
		refuse(protocol.CodeLimit, "has gone back %d times, which is the limit; a retry allows as many more", maxPasses)
	case t.passes >= maxPassesAtOnce:
		refuse(protocol.CodeLimit, "has gone back %d times without waiting for anything", maxPassesAtOnce)
	case to.phase == waiting || to.phase == skipped:
		refuse(protocol.CodeNoBranch, "can't go back, since that task is not on the way that the run has taken")
	}
	if failure != nil {
		t.fail(id, failure)
		return
	}
	s.attempt++
	t.passes++
	stored := t.record(Event{Type: resetByFlow, Node: n.Target, Detail: "by the flow", Payload: note})
	if t.goBack(n.Target, id); stored.Seq != 0 {
		t.editMore(n.Target).note = stored
	}
}

// note returns what the resetTo that went back to a task had to say, or nil.
func (r *Run) note(id flow.NodeID) []byte { return r.read(r.nodes[r.Plan.Owner(id)].more().note) }

func (r *Run) checkReset(to flow.NodeID, person string, req protocol.ResetRequest) error {
	revives := req.Force && r.mayRetry()
	if err := r.requireMoving("reset"); err != nil && !revives {
		return err
	}
	switch {
	case to.IsItem():
		return r.refuseReset(to, "it is one item of "+r.task(to).Name)
	case to > r.Plan.End:
		return r.refuseReset(to, "it is a compensating task")
	case r.nodes[to].is(spared):
		return r.refuseReset(to, "the step that it ran beside has ended")
	case !r.isDone(to) && r.shownStatus(to) == protocol.TaskDone:
		return r.refuseReset(to, "its step was undone")
	case !r.isDone(to) && (!revives || !r.hasPassed(to) || r.nodes[to].status != compensated):
		return r.refuseReset(to, fmt.Sprintf("it is %s, not done", r.shownStatus(to)))
	case !req.Force && !slices.Contains(r.allowedResets(), to):
		return r.refuseReset(to, "no rule of the flow allows that from the tasks that are open")
	case len(req.Output) == 0:
		return r.checkRevision(to, req.Revision)
	case r.task(to).Kind != flow.KindCustomer:
		return conflict("can't reset to %s with an output: it is a %s task, which no person answers", req.To, r.task(to).Kind)
	case r.isList(to):
		return conflict("can't reset to %s with an output: it has each, and each item has an answer of its own", req.To)
	default:
		return r.checkAnswer(to, person, req.Revision, req.Output)
	}
}

func (r *Run) isDone(id flow.NodeID) bool { return r.hasPassed(id) && r.nodes[id].isDone() }

func (r *Run) allowedResets() []flow.NodeID {
	var allowed []flow.NodeID
	for id := range r.Plan.End {
		if r.nodes[id].status == open {
			allowed = append(allowed, r.Plan.Nodes[id].ResetsTo...)
		}
	}
	slices.Sort(allowed)
	return slices.DeleteFunc(slices.Compact(allowed), func(id flow.NodeID) bool { return !r.isDone(id) })
}

func (r *Run) refuseReset(to flow.NodeID, why string) error {
	allowed := "no reset is allowed at present"
	ids := r.allowedResets()
	if len(ids) > 0 {
		allowed = "at present you may reset to " + list(r.names(ids))
	}
	refusal := conflict("can't reset to %s: %s; %s", r.name(to), why, allowed)
	for _, id := range ids {
		refusal.Actions = append(refusal.Actions, r.action("reset", id))
	}
	return refusal
}

// takeBack moves the chain back to before a node. The node itself is wiped when the undoing ends, because
// compensations may still read its output.
func (t *Turn) takeBack(id flow.NodeID, isTarget bool, awaits flow.NodeID) {
	t.freeze(id)
	t.setPhase(id, waiting)
	s := &t.nodes[id]
	s.scanned, s.answer = 0, Payload{}
	s.flags &^= late | target
	if s.extra != nil {
		s.extra.note = Payload{}
	}
	if awaits != 0 {
		s.awaits = awaits
	}
	if t.task(id) == nil {
		return
	}
	stands := s.status == open || s.status == done || s.status == pending && s.is(again)
	if t.Plan.Nodes[id].NonResettable && !isTarget && stands && !s.is(cleared) {
		return
	}
	t.undoTask(id)
	t.endAgain(id)
	s.flags |= cleared
}

// wipe forgets a task's execution after a reset.
func (t *Turn) wipe(id flow.NodeID) {
	old := *t.node(id)
	reason := onReset
	if old.opened == 0 {
		reason = first
	}
	for item, s := range t.items(id) {
		answer := s.output
		if t.wipe(item); old.is(target) {
			s.previous = answer
		}
	}
	t.rewind(id, reason)
	s := t.edit(id)
	s.known, s.previous = 0, Payload{}
	if !t.spec(id).NonResettable {
		t.forgetKey(id)
	}
	if old.is(target) {
		s.flags |= target
		s.previous, s.answer = old.output, old.answer
	}
}

func (t *Turn) forgetKey(id flow.NodeID) {
	s := t.edit(id)
	s.key, s.input, s.sources = 0, Payload{}, nil
	s.flags &^= doubtful
}

// awaitsOutput reports whether a node that was reset for reading an output still waits for the new one.
func (r *Run) awaitsOutput(s *node) bool {
	return s.awaits != 0 && r.nodes[s.awaits].phase != dropped && !r.hasSettled(s.awaits)
}

// releaseReaders lets go the nodes that await an output which, with nothing open, can't come before they move.
func (t *Turn) releaseReaders() bool {
	for id := range t.Plan.End {
		if t.nodes[id].phase == waiting && t.awaitsOutput(&t.nodes[id]) && t.reached(id) {
			t.edit(id).awaits = 0
			t.wake(id)
			return true
		}
	}
	return false
}

// appendResets offers each reset that is allowed, with the tasks whose work it would undo.
func (r *Run) appendResets(actions []protocol.Action) []protocol.Action {
	allowed := r.allowedResets()
	if len(allowed) == 0 {
		return actions
	}
	after := newAftermath(r)
	var undone []string
	for _, to := range allowed {
		undone = undone[:0]
		for _, id := range after.of(to) {
			if r.task(id) != nil && !r.spec(id).NonResettable && id != to && r.nodes[id].mayHaveEffect() && !r.nodes[id].is(cleared) {
				undone = append(undone, r.name(id))
			}
		}
		action := r.action("reset", to)
		action.Undoes = append(action.Undoes, undone...)
		actions = append(actions, action)
	}
	return actions
}
