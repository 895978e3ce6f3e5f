package machine

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// earlySignal waits for its task, or an item of it, to open.
type earlySignal struct {
	index  int
	output Payload
}

// Signal completes a signal task, or is kept until the task opens.
func (t *Turn) Signal(req protocol.SignalRequest) error {
	id, err := t.find(req.Task)
	if err != nil {
		return err
	}
	s, task, owner := t.node(id), t.task(id), t.Plan.Owner(id)
	if task.Kind != flow.KindSignal {
		return conflict("can't signal %s: it is a %s task, not a signal", task.Name, task.Kind)
	}
	sum := sha256.Sum256([]byte(req.Task + "\x00" + req.ID))
	mark, box := binary.BigEndian.Uint64(sum[:]), t.nodes[owner].more()
	if req.ID != "" && slices.Contains(box.seen, mark) {
		return nil
	}
	if err := t.requireItem("signal", id); err != nil {
		return err
	}
	expected := t.ending == goesOn && t.expectsSignal(id)
	if !expected && t.shownStatus(id) == protocol.TaskDone && t.carries(s.output, req.Output) {
		return nil // it was sent again
	}
	switch err := t.requireRunning("signal " + req.Task); {
	case err != nil:
		return err
	case !expected:
		return conflict("can't signal %s: it is %s, and the flow doesn't come back to it", req.Task, t.shownStatus(id))
	case s.status != open && len(box.early) >= protocol.MaxEarlySignals:
		return conflict("can't keep another signal for %s: %d are waiting for it to open, which is the limit; send it again when the run has taken some",
			task.Name, protocol.MaxEarlySignals)
	}
	if err := checkForm(task, req.Output); err != nil {
		return err
	}
	if req.ID != "" {
		x := t.editMore(owner)
		x.seen = append(x.seen, mark)
		x.seen = x.seen[max(0, len(x.seen)-protocol.MaxSignalIDs):]
	}
	event := Event{Type: taskDone, Node: id, Actor: t.Actor, Detail: req.ID, Payload: req.Output}
	if s.status == open {
		t.succeed(id, t.record(event))
		t.advance()
		return nil
	}
	event.Type = signalKept
	x := t.editMore(owner)
	x.early = append(x.early, earlySignal{id.Index(), t.record(event)})
	return nil
}

// expectsSignal reports whether a task is open, or may open with nobody resetting the run.
func (r *Run) expectsSignal(id flow.NodeID) bool {
	s, n, owner := r.node(id), r.spec(id), &r.nodes[r.Plan.Owner(id)]
	switch {
	case s.status == open, owner.is(cleared):
		return true
	case owner.phase == skipped || owner.phase == dropped:
		return n.Recurs
	case s.isDone():
		return n.Reopens
	default:
		return s.status == pending || s.status == done || n.Recurs
	}
}

// takeEarlySignal completes a task that has just opened with the oldest signal that was kept for it.
func (t *Turn) takeEarlySignal(id flow.NodeID) {
	owner := t.Plan.Owner(id)
	early := t.nodes[owner].more().early
	i := slices.IndexFunc(early, func(e earlySignal) bool { return !id.IsItem() || e.index == id.Index() })
	if i < 0 {
		return
	}
	output := early[i].output
	t.editMore(owner).early = slices.Delete(early, i, i+1)
	t.record(Event{Type: taskDone, Node: id, Detail: "with a signal that came early"})
	t.succeed(id, output)
}
