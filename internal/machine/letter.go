package machine

import (
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Letter goes between a parent and a child. They share a shard, so a letter and all that follows from it are
// committed with the command that sent it, and none is ever stored. Two may cross within a commit.
type Letter struct {
	From, To protocol.RunID
	// Flow is set in place of To by a parent that asks for a child. The engine answers that with [Turn.Adopt],
	// [Turn.Postpone] or [Turn.Deny]. It gives all other letters to [Turn.Receive].
	Flow string
	Node flow.NodeID // that asks

	kind    letterKind
	task    string // of the parent
	runs    string // the flow of that task, which an upgrade may have changed since the child started
	opened  Seq    // the execution that asks
	payload []byte
	failure *protocol.Failure
	before  protocol.RunID
	held    bool
	owes    bool // the child has something to compensate
}

type letterKind uint8

const (
	// From a parent.
	pleaseUndo  letterKind = iota // answered by childUndone, however the child stands
	pleaseStop                    // and compensate nothing
	pleaseRetry                   // answered by childDeclines, or by the child's next ending
	pleaseResume
	pleaseHold
	pleasePause
	pleaseContinue

	// From a child.
	childCompleted
	childFailed
	childUndone
	childDeclines
)

// Receive does what a letter to the run asks for.
func (t *Turn) Receive(l Letter) {
	switch l.kind {
	case pleaseUndo:
		t.undoForParent()
	case pleaseStop:
		t.stopForParent()
	case pleaseRetry:
		t.retryForParent(l)
	case pleaseResume:
		_ = t.Resume() // a child that is ending has nothing to resume
	case pleaseHold:
		t.holdForParent(l.held)
	case pleasePause:
		t.pause(Event{Detail: "with its parent"})
	case pleaseContinue:
		t.catchUp(Event{Detail: "with its parent"})
	default:
		t.hearChild(l)
	}
	t.advance()
}

// Bounce returns the answer to a letter whose run doesn't exist any more, if its sender waits for one.
func (l Letter) Bounce() (Letter, bool) {
	answer := Letter{From: l.To, To: l.From, task: l.task, kind: childUndone}
	if l.kind == pleaseRetry {
		answer.kind = childDeclines
	}
	return answer, l.kind == pleaseUndo || l.kind == pleaseRetry
}
