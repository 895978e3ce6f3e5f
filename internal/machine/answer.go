package machine

import (
	"cmp"
	"errors"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Complete gives an open customer task its output.
func (t *Turn) Complete(req protocol.CompleteRequest) error {
	id, err := t.find(req.Task)
	if err != nil {
		return err
	}
	s, task := t.node(id), t.task(id)
	if task.Kind != flow.KindCustomer {
		return conflict("can't complete %s: it is a %s task, which no person answers", task.Name, task.Kind)
	}
	if err := t.requireItem("complete", id); err != nil {
		return err
	}
	if t.shownStatus(id) == protocol.TaskDone && int(s.revision) == req.Revision && t.mayRepeat(id) &&
		t.carries(s.output, req.Output) {
		return nil // the answer was sent again
	}
	if s.status != open {
		return t.notOpen(id)
	}
	if err := t.checkAnswer(id, t.Actor, req.Revision, req.Output); err != nil {
		return err
	}
	t.noteAnswer(id)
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
func (r *Run) checkAnswer(id flow.NodeID, person string, revision int, output []byte) error {
	if err := cmp.Or(r.checkRevision(id, revision), r.checkPerson(id, person)); err != nil {
		return err
	}
	if r.holds(id) {
		return conflict("can't complete %s: it is held until %s has run again", r.name(id), r.holder(id))
	}
	return checkForm(r.task(id), output)
}

func checkForm(task *flow.Task, output []byte) error {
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
	if now := int(r.node(id).revision); now != revision {
		return conflict("%s is at revision %d, and this request is for revision %d: look at the task again, then name revision %d",
			r.name(id), now, revision, now)
	}
	return nil
}
