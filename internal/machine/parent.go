package machine

import (
	"cmp"
	"fmt"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// This is a parent's side of a subflow, and child.go is the child's.

func (t *Turn) writeToChild(child protocol.RunID, id flow.NodeID, l Letter) {
	l.From, l.To, l.task = t.ID, child, t.name(id)
	t.Letters = append(t.Letters, l)
}

// openChild takes up again the child that a retry has left to the task, so that what it has done is not repeated.
func (t *Turn) openChild(id flow.NodeID) {
	x := t.node(id).more()
	switch {
	case t.kin.depth >= protocol.MaxDepth:
		message := fmt.Sprintf("subflows are nested more than %d deep: to repeat one, use until or each", protocol.MaxDepth)
		t.failTask(id, &protocol.Failure{Code: protocol.CodeLimit, Message: message, Final: true})
	case x.child == 0:
		t.askForChild(id)
	default:
		t.setStage(id, away, 0)
		t.writeToChild(x.child, id, Letter{kind: pleaseRetry, runs: t.task(id).ChildFlow(), payload: t.inputOf(id), before: x.owes, held: t.isHeld(id)})
	}
}

func (t *Turn) askForChild(id flow.NodeID) {
	t.setStage(id, starting, 0)
	t.Letters = append(t.Letters, Letter{From: t.ID, Flow: t.task(id).ChildFlow(), Node: id, opened: t.node(id).opened})
}

// Wants reports whether the task that asked for a child still waits for it.
func (r *Run) Wants(l Letter) bool {
	s := r.node(l.Node)
	return s.stage == starting && s.opened == l.opened
}

// Adopt makes a run the child that a letter asked for, and returns what to start it with, but for its nonce.
func (t *Turn) Adopt(l Letter, child protocol.RunID) (Origin, []byte) {
	t.record(Event{Type: childStarted, Node: l.Node, Detail: child.String()})
	t.setStage(l.Node, away, 0)
	x := t.editMore(l.Node)
	x.child = child
	return Origin{Priority: t.Priority, Trace: t.Trace, kin: kin{
		parent: t.ID, root: cmp.Or(t.kin.root, t.ID), task: t.name(l.Node), depth: t.kin.depth + 1, before: x.owes, held: t.isHeld(l.Node),
	}}, t.inputOf(l.Node)
}

// Postpone has the task ask for its child again in a moment.
func (t *Turn) Postpone(l Letter) { t.setStage(l.Node, backingOff, t.Now+1) }

// Deny fails a task whose child can't be started.
func (t *Turn) Deny(l Letter, why error) {
	t.failTask(l.Node, &protocol.Failure{Code: protocol.CodeNoFlow, Message: why.Error(), Final: true})
	t.advance()
}

func (t *Turn) hearChild(l Letter) {
	id, err := t.find(l.task)
	if err != nil {
		return
	}
	s := t.node(id)
	x := s.more()
	switch present := s.stage == away && x.child == l.From; {
	case l.kind == childUndone && present && s.status != open:
		t.endAwait(id)
	case l.kind == childUndone && t.undoing == id && x.owes == l.From:
		if t.editMore(id).owes = l.before; l.before == 0 {
			t.markCompensated(id)
		}
		t.endCompensation()
	case !present || s.status != open: // it crossed a letter that called the child off
	case l.kind == childDeclines:
		t.askForChild(id)
	case l.kind == childFailed:
		t.failTask(id, l.failure)
	case l.kind == childCompleted:
		if l.owes {
			t.editMore(id).owes = l.From
		}
		t.succeed(id, t.record(Event{Type: taskDone, Node: id, Payload: l.payload}))
	}
}

// callOffChild tells the child of a task that is withdrawn, and reports whether to wait for it.
func (t *Turn) callOffChild(id flow.NodeID, undo bool) bool {
	x := t.editMore(id)
	if undo && !t.isCompensator(id) {
		t.writeToChild(x.child, id, Letter{kind: pleaseUndo})
		return true
	}
	t.writeToChild(x.child, id, Letter{kind: pleaseStop})
	x.owes = x.child // should this run be undone later
	return false
}

// tellChildren writes to the running children of a task.
func (t *Turn) tellChildren(task flow.NodeID, kind letterKind) {
	for _, id := range t.openOnes(task) {
		if s := t.node(id); s.stage == away {
			t.writeToChild(s.extra.child, id, Letter{kind: kind, held: t.isHeld(id)})
		}
	}
}
