package machine

import (
	"cmp"
	"slices"

	"github.com/segno-flow/segno/flow"
)

// A paused run takes results, answers and signals, but doesn't advance. Its tasks wait outside their queues as if for a
// backoff, and no timer fires. Its children are paused and continued with it.

const pauseEnd = "an operator to continue the run"

// Pause holds the run where it is. Pausing again changes nothing.
func (t *Turn) Pause() error {
	if t.Ended != 0 {
		return t.requireRunning("pause")
	}
	t.pause(Event{Actor: t.Actor})
	return nil
}

// Continue ends a pause, if there is one.
func (t *Turn) Continue() error {
	t.catchUp(Event{Actor: t.Actor})
	t.advance()
	return nil
}

func (t *Turn) pause(e Event) {
	t.tellBusyChildren(pleasePause)
	if t.paused != 0 || t.Ended != 0 {
		return
	}
	e.Type, t.paused = runPaused, t.Now
	t.record(e)
	for id, s := range t.all() {
		if s.stage == queued {
			t.setStage(id, backingOff, s.due)
		}
	}
}

// catchUp ends a pause, and follows up what has been done in the order in which it was, so that a race goes to the first.
func (t *Turn) catchUp(e Event) {
	wasPaused := t.paused != 0
	if t.unpause(e); !wasPaused {
		return
	}
	var finished []flow.NodeID
	for id, s := range t.all() {
		if s.status == done && t.Plan.Owner(id) < t.Plan.End {
			finished = append(finished, id)
		}
	}
	slices.SortFunc(finished, func(a, b flow.NodeID) int { return cmp.Compare(t.node(a).settled, t.node(b).settled) })
	rest := t.todo
	t.todo, t.passes = nil, 0
	for _, id := range finished {
		t.wake(t.Plan.Owner(id))
		t.wake(t.spec(id).Next...)
		t.wake(t.spec(id).Dependents...)
		t.tryWoken()
	}
	t.wake(rest...)
}

// unpause gives each task its place in its queue back, and each timeout the time that the pause took from it.
func (t *Turn) unpause(e Event) {
	t.tellBusyChildren(pleaseContinue)
	if t.paused == 0 {
		return
	}
	began := t.paused
	e.Type, t.paused = runContinued, 0
	t.record(e)
	for id, s := range t.all() {
		if s.deadline != 0 {
			t.edit(id).deadline += max(t.Now-max(began, s.since), 0)
			t.timers.Push(timer{s.deadline, id})
		}
		if s.stage == backingOff && s.due <= t.Now && t.task(id).Kind.Queued() {
			t.setStage(id, queued, s.due)
		}
		if id <= t.Plan.End {
			t.wake(id)
		}
	}
}

// tellBusyChildren writes to those that run or are being undone.
func (t *Turn) tellBusyChildren(kind letterKind) {
	if len(t.Plan.Subflows) == 0 {
		return
	}
	for id, s := range t.all() {
		if x := s.more(); s.stage == away {
			t.writeToChild(x.child, id, Letter{kind: kind})
		} else if id == t.undoing && x.owes != 0 {
			t.writeToChild(x.owes, id, Letter{kind: kind})
		}
	}
}

// requireMoving refuses a command that takes the chain back, which needs it to have caught up.
func (r *Run) requireMoving(command string) error {
	if r.paused != 0 {
		return conflict("can't %s: run %s is paused", command, r.ID)
	}
	return r.requireRunning(command)
}
