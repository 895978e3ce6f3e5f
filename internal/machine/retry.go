package machine

import (
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

func (r *Run) aborted() bool { return r.Plan.Nodes[r.cause].Op == flow.OpAbort }

// mayRetry reports whether the run has failed, and an operator can take it up again.
func (r *Run) mayRetry() bool {
	return r.Status() == protocol.Failed && !r.aborted() && r.kin.parent == 0
}

// Retry takes up a failed run again, or the compensation at which a run is stuck.
func (t *Turn) Retry() error {
	status := t.Status()
	switch {
	case status != protocol.Stuck && status != protocol.Failed:
		return conflict("can't retry: run %s is %s, and only a failed or stuck run can be retried", t.ID, status)
	case status == protocol.Failed && t.kin.parent != 0:
		return conflict("can't retry: run %s is a child, whose parent has had its failure; a retry of run %s takes it up again", t.ID, t.kin.root)
	case status == protocol.Failed && t.aborted():
		return conflict("can't retry: the flow aborted run %s (%s); start a new run", t.ID, t.Plan.Nodes[t.cause].Step.Text)
	}
	t.record(Event{Type: runRetried, Actor: t.Actor})
	if status == protocol.Stuck {
		t.rewind(t.compensator(), toCompensate)
		t.openCompensation()
	} else {
		t.takeUp()
	}
	t.advance()
	return nil
}

// takeUp reopens what a failure ended. The chain stands where it stood, so decisions are remembered.
func (t *Turn) takeUp() {
	t.ending, t.cause, t.Ended, t.error = goesOn, 0, 0, Payload{}
	for id := range t.Plan.End + 1 {
		t.wake(id)
		s := &t.nodes[id]
		if s.phase == skipped || s.phase == dropped {
			continue
		}
		if t.Plan.Nodes[id].Op == flow.OpResetTo {
			t.edit(id).attempt = 0
		}
		if s.status == pending || s.status == done {
			t.unwaive(id)
			continue
		}
		if s.status == compensated && s.phase == passed {
			t.beginAgain(id)
		}
		t.rewind(id, onRetry)
	}
}
