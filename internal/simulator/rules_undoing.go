package simulator

import (
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// hasEffectToUndo reports whether a task may have done something that its compensation has not dealt with.
func (t *task) hasEffectToUndo() bool {
	return t.Compensate != nil && !t.isList() && t.work != nil && t.work.mayHaveEffect() && !t.work.compensated && !t.work.waived
}

// leavesNoEffectBehind is what rules out a double charge.
func leavesNoEffectBehind(r *record, t *task, e *protocol.Event) {
	r.require(!t.hasEffectToUndo() || r.keepsKey(t, e), "%s opens under a new key, but what it did before was not compensated", t.Name)
}

func leavesNoEffect(r *record, _ *task, _ *protocol.Event) {
	for _, t := range r.ordered {
		r.require(r.stopped || !t.hasEffectToUndo(), "it ends, but %s may have taken effect and was not compensated", t.name)
	}
}

// isByItsCompensator is false for a task that counts as compensated because its items or its children are.
func (r *record) isByItsCompensator(t *task) bool {
	before := r.events[len(r.events)-1]
	return t.Compensate != nil && !t.isList() && before.Type == protocol.EventTaskDone && before.Task == t.Compensate.Name
}

func isCompensatedOnce(r *record, t *task, _ *protocol.Event) {
	w := t.work
	if t.isList() || t.Kind == flow.KindSubflow && !r.isByItsCompensator(t) {
		r.require(r.undoingAt() > 0 && !t.isOpen(), "%s is compensated, but nothing has called for that", t.name)
		return
	}
	if !r.require(r.isByItsCompensator(t), "%s counts as compensated, but its compensating task was not just done", t.Name) ||
		!r.require(w != nil && w.mayHaveEffect() && !w.compensated, "%s is compensated, but has no effect to undo", t.Name) {
		return
	}
	r.require(r.undoingAt() > w.beganAt, "%s is compensated, but nothing has called for that", t.Name)
	undoes := r.compensation.undoes
	r.require(undoes == "" || undoes == w.key || w.key == "" && r.byKey[undoes] == nil, "the compensation of %s undid %s, not %s", t.Name, undoes, w.key)
}

func waitedForItsWorker(r *record, t *task, _ *protocol.Event) {
	if !r.isByItsCompensator(t) {
		return
	}
	r.require(t.work.settledAt < r.compensation.openedAt && !t.isOpen(), "the compensation of %s began before it had settled", t.Name)
	for _, a := range t.work.attempts {
		r.require(a.endedAt > 0 || a.sent, "%s is compensated while a worker holds it", t.Name)
	}
}

// undoingAt returns the latest event that can have added to what is to be undone.
func (r *record) undoingAt() int {
	return max(r.latest[protocol.EventRunReset], r.latest[protocol.EventHandlerStarted], r.latest[protocol.EventRaceWon], r.cutAt, r.endingAt())
}

func (r *record) endingAt() int {
	return max(r.latest[protocol.EventRunFailing], r.latest[protocol.EventRunCancelling])
}

func isCompensatedInOrder(r *record, t *task, _ *protocol.Event) {
	// A non-resettable task whose way is not taken again joins the undoing without an event to say so.
	joinsUnseen := (t.nonResettable || t.aside) && r.undoingAt() != r.endingAt()
	began := max(r.undoingAt(), r.latest[protocol.EventRunFailed]) // a retry may set off an undoing of its own
	if before := r.undone; r.isByItsCompensator(t) && before.of != nil && before.openedAt > began && !joinsUnseen {
		r.require(t.work.settledAt < before.of.settledAt, "%s is compensated after a task that had settled before it", t.Name)
	}
}
