package machine

import (
	"time"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// timer is a task's deadline, or the end of its backoff or sleep. One that no longer applies stays until it comes
// to the top.
type timer struct {
	at   Time
	node flow.NodeID
}

func (a timer) Before(b timer) bool { return a.at < b.at || a.at == b.at && a.node < b.node }

func (n *node) sleeps() bool { return n.stage == backingOff || n.stage == sleeping }

// NextWake returns when the run next needs a [Turn.Tick], or 0.
func (r *Run) NextWake() Time {
	for len(r.timers) > 0 && r.paused == 0 {
		next := r.timers[0]
		if s := r.node(next.node); s.deadline == next.at || s.sleeps() && s.due == next.at {
			return next.at
		}
		r.timers.Pop()
	}
	return 0
}

// Tick does what is due.
func (t *Turn) Tick() {
	for at := t.NextWake(); at != 0 && at <= t.Now; at = t.NextWake() {
		id := t.timers.Pop().node
		switch s := t.node(id); {
		case s.deadline == at:
			t.timeOut(id)
		case s.stage == sleeping:
			t.succeed(id, t.record(Event{Type: taskDone, Node: id}))
		case t.task(id).Kind == flow.KindSubflow:
			t.askForChild(id)
		default:
			t.setStage(id, queued, t.Now)
		}
		t.advance()
	}
}

func (t *Turn) timeOut(id flow.NodeID) {
	failure := &protocol.Failure{Code: protocol.CodeTimeout, Message: "not done within " + t.task(id).Timeout.String()}
	t.edit(id).error = t.record(Event{Type: taskTimedOut, Node: id, Payload: encodeFailure(failure)})
	t.withdraw(id, timedOut, true)
	t.taskFailed(id, failure)
}

// sleep sets a timer that has just opened. at is the value of its expression, if it has one.
func (t *Turn) sleep(id flow.NodeID, at []byte) {
	if t.spec(id).Expr == nil {
		t.setStage(id, sleeping, t.Now.Add(t.task(id).After))
		return
	}
	soonest := t.Now
	if t.node(id).reason != first {
		soonest++ // so that a loop around a time that has passed lets other runs have their turn
	}
	text, _ := labelOf(at)
	for _, layout := range [...]string{time.RFC3339, time.DateOnly} {
		if due, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			t.setStage(id, sleeping, max(At(due.Add(time.Millisecond-1)), soonest))
			return
		}
	}
	t.failTask(id, badValue(t.spec(id).Expr, at, `a time such as "2030-01-31T09:00:00Z" or "2030-01-31"`))
}
