package machine

import (
	"fmt"

	"github.com/segno-flow/segno/protocol"
)

// kin is what a child knows of its parent.
type kin struct {
	parent, root protocol.RunID
	task         string
	depth        uint32
	before       protocol.RunID // the child of the same task that is to be undone after this one

	held     bool // a task that its parent's task needed runs again
	recalled bool // the parent waits for it to be undone
	reopened bool // it has had an ending before
}

// Parent returns the run that started this one, or 0.
func (r *Run) Parent() protocol.RunID { return r.kin.parent }

// Root returns the first run of a child's family, or 0 for one that is no child.
func (r *Run) Root() protocol.RunID { return r.kin.root }

func (t *Turn) writeToParent(l Letter) {
	l.From, l.To, l.task, l.before = t.ID, t.kin.parent, t.kin.task, t.kin.before
	t.Letters = append(t.Letters, l)
}

// tellParent follows each ending.
func (t *Turn) tellParent() {
	switch {
	case t.kin.recalled:
		t.kin.recalled = false
		t.writeToParent(Letter{kind: childUndone})
	case t.ending == completes:
		t.writeToParent(Letter{kind: childCompleted, payload: t.read(t.output), owes: t.hasEffects()})
	case t.ending == isCancelled:
		failure := &protocol.Failure{Code: protocol.CodeCancelled, Message: fmt.Sprintf("child run %s was cancelled", t.ID)}
		t.writeToParent(Letter{kind: childFailed, failure: failure})
	default:
		cause, place := decodeFailure(orNull(t.read(t.error))), fmt.Sprintf("child run %s failed", t.ID)
		if cause.Task != "" {
			place += " at " + cause.Task
		}
		t.writeToParent(Letter{kind: childFailed, failure: &protocol.Failure{Code: cause.Code, Message: within(place, cause.Message)}})
	}
}

// hasEffects reports whether undoing the run would compensate anything.
func (r *Run) hasEffects() bool {
	for id := range r.all() {
		if r.Plan.Owner(id) < r.Plan.End && r.hasEffect(id) {
			return true
		}
	}
	return false
}

// undoForParent also takes a run that has ended, which then ends again as cancelled.
func (t *Turn) undoForParent() {
	if t.Ended != 0 && !t.hasEffects() {
		t.writeToParent(Letter{kind: childUndone})
		return
	}
	t.kin.recalled = true
	if t.Ended != 0 || t.ending == goesOn || t.ending == completes {
		t.record(Event{Type: runCancelling, Detail: "its parent undoes it"})
		t.kin.reopened = t.kin.reopened || t.Ended != 0
		t.ending, t.cause, t.Ended, t.output = isCancelled, 0, 0, Payload{}
	}
	t.undoAll()
}

func (t *Turn) stopForParent() {
	t.unpause(Event{Detail: "with its parent"})
	if t.Ended == 0 && (t.ending == goesOn || t.ending == completes) {
		t.record(Event{Type: runCancelling, Detail: "its parent has given it up, and nothing is compensated"})
		t.ending, t.cause = isCancelled, 0
		t.abandonAll()
	}
}

// retryForParent declines if a new child has to take this one's place.
func (t *Turn) retryForParent(l Letter) {
	if t.Ended == 0 || t.aborted() || t.Plan.Flow.Name != l.runs || !t.carries(t.input, l.payload) {
		t.writeToParent(Letter{kind: childDeclines})
		return
	}
	t.kin.before, t.kin.held = l.before, l.held
	if t.ending == completes {
		t.tellParent()
		return
	}
	t.record(Event{Type: runRetried, Detail: "with its parent"})
	t.kin.reopened = true
	t.takeUp()
}

func (t *Turn) holdForParent(held bool) {
	t.kin.held = held
	for _, task := range t.Plan.Subflows {
		t.tellChildren(task, pleaseHold)
	}
}
