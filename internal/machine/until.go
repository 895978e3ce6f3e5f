package machine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/protocol"
)

// endRound leaves the verdict on a round to try, since until may read outputs that a reset or a resume is about to
// replace.
func (t *Turn) endRound(id flow.NodeID) {
	t.edit(id).flags |= unjudged
	owner := t.Plan.Owner(id)
	if p := t.knownProgress(owner); p != nil {
		p.unjudged = append(p.unjudged, id)
	}
	t.wake(owner)
}

// judge accepts the output of a round, or opens the next.
func (t *Turn) judge(id flow.NodeID) {
	s, n := t.edit(id), t.spec(id)
	verdict, failure := t.evaluate(n.Until, scope{Turn: t, subject: id, ended: true})
	if s.flags &^= unjudged; t.readsNewerThan(n.Until, s.settled) {
		s.flags |= judgedLate
	}
	rounds := cmp.Or(n.Task.Max, flow.DefaultMax)
	switch {
	case failure != nil:
	case string(verdict) == "true":
		t.accept(id)
		return
	case string(verdict) != "false" && string(verdict) != "null":
		failure = badValue(n.Until, verdict, "true or false")
	case int(s.more().round)+1 < rounds:
		previous := s.output
		t.rewind(id, onRepeat)
		s.previous = previous
		t.editMore(id).round++
		t.openTask(id)
		return
	default:
		message := fmt.Sprintf("`%.200s` is still false after the max of %d rounds", n.Until.Source(), rounds)
		failure = &protocol.Failure{Code: protocol.CodeMaxRounds, Message: message}
	}
	s.status, s.key, s.previous = failed, 0, s.output // the round is done, so a retry is new work
	s.error = t.record(Event{Type: taskFailed, Node: id, Payload: encodeFailure(failure)})
	t.taskFailed(id, failure)
}

// readsNewerThan reports whether an expression may read an outcome that has come since an event.
func (r *Run) readsNewerThan(expr *formula.Expr, event Seq) bool {
	return r.LastSeq > event && slices.ContainsFunc(expr.Reads(), func(read formula.Read) bool {
		id, isTask := r.Plan.TaskNode(read.Name)
		return read.Name == "errors" || isTask && r.nodes[id].known > event
	})
}
