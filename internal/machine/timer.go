package machine

import (
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// timer is a task's deadline or the end of its backoff. One that no longer applies stays until it comes to the top.
type timer struct {
	at   Time
	node flow.NodeID
}

func (a timer) Before(b timer) bool { return a.at < b.at || a.at == b.at && a.node < b.node }

// NextWake returns when the run next needs a [Turn.Tick], or 0.
func (r *Run) NextWake() Time {
	for len(r.timers) > 0 {
		next := r.timers[0]
		if s := &r.nodes[next.node]; s.deadline == next.at || s.stage == backingOff && s.due == next.at {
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
		if t.nodes[id].deadline == at {
			t.timeOut(id)
		} else {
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
