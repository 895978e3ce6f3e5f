package machine

import (
	"fmt"
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// try moves a node on if it can move. It is always safe to call.
func (t *Turn) try(id flow.NodeID) {
	n, s := &t.Plan.Nodes[id], &t.nodes[id]
	if s.is(frozen) || t.isHeldUp(id) && !passesWhileHeld(n) || t.awaitsOutput(s) {
		return
	}
	if s.phase == active || s.phase == passed {
		if n.Op == flow.OpTask {
			t.carryOn(id)
		}
		return
	}
	if s.phase != waiting || !t.reached(id) {
		return
	}
	if s.awaits != 0 {
		t.edit(id).awaits = 0
	}
	switch n.Op {
	case flow.OpTask:
		t.reachTask(id)
	case flow.OpGate:
		t.tryGate(id)
	case flow.OpCatch:
		if settled, _ := t.dependencies(id); settled {
			t.skip(id, n.Last)
		}
	case flow.OpDecision:
		t.decide(id)
	case flow.OpHandled:
		t.pass(id)
		t.handlerEnded(n.Entry)
	case flow.OpWin:
		t.tryWin(id)
	case flow.OpOver:
		t.tryOver(id)
	case flow.OpResetTo:
		t.resetTo(id)
	case flow.OpFinish:
		t.finish(id)
	case flow.OpAbort:
		t.failRun(id, &protocol.Failure{Code: protocol.CodeAborted, Message: n.Step.Text})
	default:
		t.pass(id)
	}
}

func (r *Run) hasPassed(id flow.NodeID) bool { return r.nodes[id].phase == passed }

// reached reports whether the chain has come as far as a node.
func (r *Run) reached(id flow.NodeID) bool {
	n, s := &r.Plan.Nodes[id], &r.nodes[id]
	switch n.Op {
	case flow.OpMerge, flow.OpRaceEnd:
		return slices.ContainsFunc(n.After, r.hasPassed)
	case flow.OpLane:
		return r.nodes[n.After[0]].isReached() // which may be the gate of a step that has failed since
	case flow.OpJoin:
		for int(s.scanned) < len(n.After) && r.hasPassed(n.After[s.scanned]) {
			s.scanned++
		}
		return int(s.scanned) == len(n.After)
	default:
		return len(n.After) > 0 && r.hasPassed(n.After[0])
	}
}

func (t *Turn) pass(id flow.NodeID) {
	t.setPhase(id, passed)
	t.wake(t.Plan.Nodes[id].Next...)
}

// announce wakes what waits for a task to settle.
func (t *Turn) announce(id flow.NodeID) {
	t.relabel(id)
	t.wake(t.Plan.Nodes[id].Dependents...)
	t.wake(t.Plan.Nodes[id].Readers...)
}

// skip marks a range of nodes as not taken, and undoes the non-resettable tasks that a reset left there.
func (t *Turn) skip(from, to flow.NodeID) {
	for id := from; id <= to; id++ {
		t.setPhase(id, skipped)
		t.edit(id).answer = Payload{}
		if t.task(id) != nil {
			t.undoTask(id)
			t.endAgain(id)
			t.announce(id)
		}
	}
}

func (t *Turn) tryGate(id flow.NodeID) {
	settled, lost := t.dependencies(id)
	if !settled {
		return
	}
	if lost == 0 {
		t.pass(id)
	} else {
		t.skipGated(id, lost)
	}
}

// skipGated takes the chain past a step that depends on a task whose own step failed.
func (t *Turn) skipGated(gate, lost flow.NodeID) {
	last := t.Plan.Nodes[gate].Last
	for inner := gate + 1; inner < last; inner++ {
		if t.task(inner) != nil && t.nodes[inner].phase != skipped {
			t.record(Event{Type: taskSkipped, Node: inner, Detail: "it depends on " + t.name(lost) + ", whose step failed"})
		}
	}
	t.skip(gate+1, last-1)
	t.setPhase(gate, passed)
	t.pass(last)
}

// dependencies reports whether all that a node depends on has settled and, if so, one that was lost to a failure.
func (r *Run) dependencies(id flow.NodeID) (settled bool, lost flow.NodeID) {
	deps, s := r.Plan.Nodes[id].DependsOn, &r.nodes[id]
	for ; int(s.scanned) < len(deps); s.scanned++ {
		if !r.hasSettled(deps[s.scanned]) {
			return false, 0
		}
	}
	for _, dep := range deps { // one that had settled may have been undone since
		if !r.hasSettled(dep) {
			return false, 0
		}
		if r.nodes[dep].isLost() && !slices.Contains(r.Plan.Nodes[id].Tolerates, dep) {
			lost = dep
		}
	}
	return true, lost
}

func (r *Run) hasSettled(task flow.NodeID) bool {
	switch s := &r.nodes[task]; s.phase {
	case skipped:
		return true
	case passed:
		return s.isDone()
	case dropped:
		catch := r.Plan.Nodes[r.droppedBy(task)].Catch
		return r.hasPassed(r.Plan.Nodes[catch].Last)
	default:
		return false
	}
}

// droppedBy returns the guard whose failure dropped a node.
func (r *Run) droppedBy(id flow.NodeID) flow.NodeID {
	guard := r.Plan.Nodes[id].Guard
	for r.nodes[guard].phase == dropped {
		guard = r.Plan.Nodes[guard].Guard
	}
	return guard
}

func (t *Turn) decide(id flow.NodeID) {
	n := &t.Plan.Nodes[id]
	t.edit(id).opened = t.LastSeq + 1 // the event that tells of its choice or its failure
	value, failure := t.decisionValue(id)
	if failure != nil {
		t.fail(id, failure)
		return
	}
	label, isLabel := labelOf(value)
	chosen := slices.IndexFunc(n.Step.Branches, func(b flow.Branch) bool { return isLabel && !b.Else && b.Label == label })
	if chosen < 0 {
		chosen = slices.IndexFunc(n.Step.Branches, func(b flow.Branch) bool { return b.Else })
		label = "else"
	}
	if chosen < 0 {
		t.fail(id, noBranch(n.Step, value))
		return
	}
	t.record(Event{Type: branchChosen, Node: id, Detail: label})
	for i, branch := range n.Branches {
		if i != chosen {
			t.skip(branch, t.Plan.Nodes[branch].Last)
		}
	}
	t.pass(id)
}

func noBranch(decision *flow.Step, value []byte) *protocol.Failure {
	labels := make([]string, len(decision.Branches))
	for i, branch := range decision.Branches {
		labels[i] = branch.Label
	}
	return &protocol.Failure{
		Code:    protocol.CodeNoBranch,
		Message: fmt.Sprintf("no branch takes the value %.200s: the decision has %s, and no else", orNull(value), list(labels)),
	}
}

// finish completes the run early. Compensations that were already owed still run.
func (t *Turn) finish(id flow.NodeID) {
	t.ending, t.cause = completes, id
	if _, failure := t.runOutput(); failure != nil { // now, while the workers that it abandons can still be awaited
		t.failRun(0, failure)
		return
	}
	t.abandonAll()
}

// abandonAll gives up what is open, and compensates none of it.
func (t *Turn) abandonAll() {
	for id, s := range t.all() {
		switch {
		case t.Plan.Owner(id) > t.Plan.End:
		case s.status == open:
			t.abandon(id, false)
		case s.stage == leased && t.kin.parent != 0: // the parent may yet undo it
		case s.isAwaited() && !s.is(owed): // it timed out before the chain came back to it
			t.endAwait(id)
		}
	}
}
