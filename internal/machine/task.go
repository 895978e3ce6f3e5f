package machine

import (
	"bytes"
	"errors"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// reachTask handles the chain's arrival at a task. Only a non-resettable task can be anything but pending then.
func (t *Turn) reachTask(id flow.NodeID) {
	s := t.edit(id)
	t.setPhase(id, active)
	if s.status == done || s.hasFailed() {
		s.known = t.LastSeq
	}
	if t.Plan.Nodes[id].Async() {
		t.pass(id)
	}
	switch s.status {
	case open:
	case done:
		t.record(Event{Type: taskKept, Node: id})
		s.flags &^= waived
		t.pass(id)
		t.announce(id)
	case failed, timedOut:
		t.fail(id, t.failure(s.error))
	case cancelled, compensated:
		t.rewind(id, onReset)
		fallthrough
	default:
		t.openTask(id)
	}
}

// rewind makes a task pending again. It keeps the idempotency key for as long as the outcome is unknown.
func (t *Turn) rewind(id flow.NodeID, reason Reason) {
	s := t.edit(id)
	fresh := node{
		phase: s.phase, reason: reason, flags: s.flags & (again | frozen),
		opened: s.opened, known: s.known, revision: s.revision, previous: s.previous, awaits: s.awaits,
	}
	if s.status != done && s.status != compensated && !s.is(final) {
		fresh.key = s.key
		if s.mayHaveEffect() {
			fresh.flags |= doubtful
			fresh.input, fresh.sources, fresh.settled = s.input, s.sources, s.settled // for its compensation, should that come first
		}
	}
	*s = fresh
}

func (t *Turn) openTask(id flow.NodeID) {
	if t.Plan.Nodes[id].Expr == nil && t.task(id).Kind != flow.KindCustomer {
		t.openWith(id, nil, t.gatherSources(id))
		return
	}
	input, failure := t.evaluate(t.Plan.Nodes[id].Expr, scope{Turn: t})
	t.openWith(id, input, failure)
}

// openWith begins an execution. If its input could not be made, it fails at once.
func (t *Turn) openWith(id flow.NodeID, input []byte, failure *protocol.Failure) {
	s, task := t.edit(id), t.task(id)
	if s.opened != 0 {
		s.revision++
	}
	s.input = t.record(Event{Type: taskOpened, Node: id, Reason: s.reason, Payload: input})
	s.status, s.opened, s.since = open, t.LastSeq, t.Now
	if s.key == 0 {
		s.key = s.opened
	}
	t.open++
	if task.Timeout > 0 {
		s.deadline = t.Now.Add(task.Timeout)
		t.timers.Push(timer{s.deadline, id})
	}
	switch {
	case failure != nil:
		t.failTask(id, failure)
	case s.is(target) && s.answer != Payload{}:
		t.record(Event{Type: taskDone, Node: id, Detail: "with the output of the reset"})
		t.succeed(id, s.answer.orNull())
	case task.Kind != flow.KindCustomer:
		t.setStage(id, queued, t.Now)
	}
}

// settle ends an open execution, as of the latest event.
func (t *Turn) settle(id flow.NodeID, status status) {
	s := t.edit(id)
	t.Settled = append(t.Settled, Settlement{id, s.opened, s.since, statusNames[status], s.attempt})
	s.status, s.settled, s.since, s.deadline, s.answer = status, t.LastSeq, 0, 0, Payload{}
	if s.known == 0 && status != cancelled {
		s.known = t.LastSeq
	}
	if t.Plan.Nodes[id].Compensator == 0 {
		s.input, s.sources = Payload{}, nil
	}
	t.open--
}

func (t *Turn) succeed(id flow.NodeID, output Payload) {
	if id == t.noticeNode() {
		t.edit(id).output = output // by which a repeat of the result is known
		t.closeNotice(done)
		return
	}
	t.setStage(id, idle, 0)
	t.settle(id, done)
	s := t.edit(id)
	s.output, s.previous, s.error = output, Payload{}, Payload{}
	if id > t.Plan.End {
		t.compensationDone()
		return
	}
	if s.phase == active {
		t.pass(id)
	}
	t.endAgain(id)
	t.announce(id)
}

// Complete gives an open customer task its output.
func (t *Turn) Complete(req protocol.CompleteRequest) error {
	id, err := t.find(req.Task)
	if err != nil {
		return err
	}
	s, task := &t.nodes[id], t.task(id)
	if task.Kind != flow.KindCustomer {
		return conflict("can't complete %s: it is a %s task, which no person answers", task.Name, task.Kind)
	}
	if t.shownStatus(id) == protocol.TaskDone && int(s.revision) == req.Revision &&
		bytes.Equal(orNull(t.read(s.output)), orNull(req.Output)) {
		return nil // the answer was sent again
	}
	if s.status != open {
		return t.notOpen(id)
	}
	if err := t.checkAnswer(id, req.Revision, req.Output); err != nil {
		return err
	}
	t.succeed(id, t.record(Event{Type: taskDone, Node: id, Actor: t.Actor, Payload: req.Output}))
	t.advance()
	return nil
}

func (r *Run) notOpen(id flow.NodeID) error {
	if err := r.requireRunning("complete " + r.name(id)); err != nil {
		return err
	}
	if status := r.shownStatus(id); status != protocol.TaskPending {
		return conflict("can't complete %s: it is %s, not open", r.name(id), status)
	}
	return conflict("can't complete %s: it is not open yet, and waits for %s", r.name(id), newWaits(r).of(id))
}

// checkAnswer judges a person's answer, whether it comes by complete or by reset.
func (r *Run) checkAnswer(id flow.NodeID, revision int, output []byte) error {
	if err := r.checkRevision(id, revision); err != nil {
		return err
	}
	task := r.task(id)
	if r.holds(id) {
		return conflict("can't complete %s: it is held until %s has run again", task.Name, r.name(r.heldUpBy(id)))
	}
	if task.Form == nil {
		return nil
	}
	err := task.Form.Validate(output)
	if err == nil {
		return nil
	}
	refusal := protocol.Errorf(protocol.Invalid, "the output does not fit the form of %s: %v", task.Name, err)
	fields, _ := errors.AsType[flow.FieldErrors](err)
	for _, field := range fields {
		refusal.Errors = append(refusal.Errors, protocol.Problem{Location: field.Field, Message: field.Message})
	}
	return refusal
}

func (r *Run) checkRevision(id flow.NodeID, revision int) error {
	if now := int(r.nodes[id].revision); now != revision {
		return conflict("%s is at revision %d, and this request is for revision %d: look at the task again, then name revision %d",
			r.name(id), now, revision, now)
	}
	return nil
}
