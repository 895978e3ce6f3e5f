package machine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/segno-flow/segno/flow"
)

// retracing walks the new version's chain with what the run has done, and does nothing new. The run can move if that
// leaves each task that has begun where it was.
type retracing struct {
	*Upgrade
	was    []flow.NodeID // for each node, its counterpart in the old version, or 0
	behind []bool        // it comes before a task that has begun

	forgotten []flow.NodeID // done tasks of the old version that the new one lacks
}

func (u *Upgrade) retrace() string {
	r := retracing{Upgrade: u, was: counterparts(u.old.Plan, u.Plan), behind: make([]bool, len(u.Plan.Nodes))}
	for id := range u.Plan.End {
		switch old := r.was[id]; {
		case old == 0:
		case u.task(id) == nil:
			u.nodes[id] = u.old.nodes[old] // when it was decided, or how often it has reset
			u.nodes[id].phase, u.nodes[id].scanned, u.nodes[id].awaits = waiting, 0, u.newID(u.old.nodes[old].awaits)
			if old == u.old.cause {
				u.cause = id
			}
		case u.old.hasBegun(old) && u.old.nodes[old].phase != waiting && u.old.nodes[old].phase != skipped:
			r.markBehind(id)
		}
	}
	if u.old.aborted() && !u.aborted() {
		return "it lacks the abort at which the run has failed"
	}
	for old := range u.old.Plan.End {
		if s := &u.old.nodes[old]; u.old.task(old) != nil && u.newID(old) == 0 && s.status == done && !s.is(bypassed) && s.phase != dropped && s.phase != skipped {
			if r.forgotten = append(r.forgotten, old); !u.old.hasOutlived(u.old.name(old)) {
				u.outlived = cmp.Or(u.outlived, " ") + u.old.name(old) + " "
			}
		}
	}
	for moved := true; moved; { // again, since dependsOn may point forward
		moved = false
		for id := range u.Plan.End {
			if u.nodes[id].phase == waiting && u.reached(id) {
				r.place(id)
				moved = moved || u.nodes[id].phase != waiting
			}
		}
	}
	for id := range u.Plan.End {
		if old := r.was[id]; old != 0 && u.task(id) != nil && u.old.hasBegun(old) && u.nodes[id].phase != u.old.nodes[old].phase {
			return r.explain(id)
		}
		if s := &u.nodes[id]; s.is(bypassed) && s.phase == passed && r.needer(id) != "" {
			return fmt.Sprintf("%s was skipped, and there %s needs its output", r.name(id), r.needer(id))
		}
	}
	return r.repetition()
}

func (r *retracing) markBehind(task flow.NodeID) {
	for todo := []flow.NodeID{task}; len(todo) > 0; todo = todo[1:] {
		n := &r.Plan.Nodes[todo[0]]
		for _, id := range slices.Concat(n.After, n.DependsOn) {
			if !r.behind[id] {
				r.behind[id], todo = true, append(todo, id)
			}
		}
	}
}

// oldPhase is waiting for a node that is new.
func (r *retracing) oldPhase(id flow.NodeID) phase {
	if r.was[id] == 0 {
		return waiting
	}
	return r.old.nodes[r.was[id]].phase
}

func (r *retracing) markSkipped(from, to flow.NodeID) {
	for id := from; id <= to; id++ {
		r.nodes[id].phase = skipped
	}
}

// place is try for what has happened already.
func (r *retracing) place(id flow.NodeID) {
	n, s := &r.Plan.Nodes[id], &r.nodes[id]
	switch n.Op {
	case flow.OpTask:
		r.placeTask(id)
	case flow.OpDecision:
		r.placeDecision(id)
	case flow.OpGuard:
		r.placeGuard(id)
	case flow.OpRace, flow.OpMeanwhile:
		r.placeLanes(id)
	case flow.OpGate, flow.OpCatch, flow.OpWin, flow.OpOver:
		r.placeWaiting(id)
	case flow.OpFinish, flow.OpAbort, flow.OpResetTo:
	default:
		s.phase = passed
	}
}

func (r *retracing) placeTask(id flow.NodeID) {
	switch s, phase := &r.nodes[id], r.oldPhase(id); {
	case phase == active || phase == passed:
		s.phase = phase
	case s.status != pending || !slices.Contains(r.skip, r.name(id)) || r.needer(id) != "":
	case r.behind[id] || r.comesBack(id) || slices.ContainsFunc(r.forgotten, func(old flow.NodeID) bool { return r.mayRename(id, old) }):
		s.phase, s.status, s.flags = passed, done, bypassed
		r.bypassed = append(r.bypassed, id)
	}
}

// needer names what can't do without a task's output.
func (r *retracing) needer(task flow.NodeID) string {
	for _, id := range r.Plan.Nodes[task].Readers {
		if n := &r.Plan.Nodes[id]; r.nodes[id].phase != skipped && r.isRequiredBy(task, n.Expr, n.Each, n.Until) {
			return r.describe(id)
		}
	}
	if r.isRequiredBy(task, r.Plan.Output) {
		return "configureOutput"
	}
	return ""
}

func (r *retracing) placeDecision(id flow.NodeID) {
	if r.oldPhase(id) != passed {
		return
	}
	n, old := &r.Plan.Nodes[id], &r.old.Plan.Nodes[r.was[id]]
	taken := slices.IndexFunc(old.Branches, r.old.hasPassed)
	if taken < 0 { // the run failed or was paused at that very moment
		taken = slices.IndexFunc(old.Branches, func(branch flow.NodeID) bool { return r.old.nodes[branch].phase != skipped })
	}
	chosen := slices.IndexFunc(n.Step.Branches, func(b flow.Branch) bool {
		return taken >= 0 && b.Else == old.Step.Branches[taken].Else && b.Label == old.Step.Branches[taken].Label
	})
	if chosen < 0 || choosesOn(n) != choosesOn(old) && r.leadsToNewWork(n.Branches[chosen]) {
		return // under another on, the label may mean the opposite
	}
	r.nodes[id].phase = passed
	for i, branch := range n.Branches {
		if i != chosen {
			r.markSkipped(branch, r.Plan.Nodes[branch].Last)
		}
	}
}

// leadsToNewWork reports whether a branch does something, and the run has not been in it.
func (r *retracing) leadsToNewWork(branch flow.NodeID) (acts bool) {
	for id := branch; id <= r.Plan.Nodes[branch].Last; id++ {
		if phase := r.oldPhase(id); phase != waiting && phase != skipped {
			return false
		}
		op := r.Plan.Nodes[id].Op
		acts = acts || op == flow.OpTask || op == flow.OpFinish || op == flow.OpAbort || op == flow.OpResetTo
	}
	return acts
}

func (r *retracing) placeGuard(guard flow.NodeID) {
	n := &r.Plan.Nodes[guard]
	if r.nodes[guard].phase = passed; r.oldPhase(n.Catch) != passed {
		return
	}
	for id := guard + 1; id < n.Catch; id++ {
		if r.nodes[id].phase = dropped; r.oldPhase(id) == skipped {
			r.nodes[id].phase = skipped
		}
	}
	if r.nodes[n.Catch].phase = passed; r.nodes[n.Catch].is(late) {
		r.nodes[n.Last].phase = passed
	}
}

// placeLanes gives up at once the lanes that were given up, since what ended them may have waited for their tasks.
func (r *retracing) placeLanes(entry flow.NodeID) {
	n := &r.Plan.Nodes[entry]
	r.nodes[entry].phase = passed
	for id := entry + 1; id <= n.Last; id++ {
		if end := &r.Plan.Nodes[id]; endsOthers(end) && end.Entry == entry && r.oldPhase(id) == passed {
			r.skipRivals(id)
		}
	}
}

// skipRivals reports false, and skips nothing, unless that leaves nothing to undo.
func (r *retracing) skipRivals(id flow.NodeID) bool {
	if slices.ContainsFunc(r.rivals(id), func(lane flow.NodeID) bool { return !r.wasGivenUp(lane) }) {
		return false
	}
	for _, lane := range r.rivals(id) {
		r.markSkipped(lane, r.Plan.Nodes[lane].Last)
	}
	return true
}

// placeWaiting places a node that waits for tasks to settle. In a failed run, those may have been compensated since.
func (r *retracing) placeWaiting(id flow.NodeID) {
	n, lost := &r.Plan.Nodes[id], false
	hadEnded := endsOthers(n) && r.oldPhase(id) == passed
	wasBehind := n.Op == flow.OpGate && r.wasDealtWith(id) || n.Op == flow.OpCatch && r.oldPhase(id) == skipped
	for _, dep := range n.DependsOn {
		s := &r.nodes[dep]
		// A reset may have reopened the handler of a dropped task.
		handled := wasBehind && (s.phase == dropped || r.beganLate(dep))
		if !hadEnded && !handled && !r.hasSettled(dep) && (s.phase != passed || s.status != compensated) {
			return
		} else if s.isLost() && !slices.Contains(n.Tolerates, dep) {
			lost = true
		}
	}
	switch {
	case n.Op == flow.OpGate && lost && !r.wasEntered(id):
		if r.wasGivenUp(id) {
			r.markSkipped(id+1, n.Last-1)
			r.nodes[id].phase, r.nodes[n.Last].phase = passed, passed
		}
	case n.Op == flow.OpGate:
		r.nodes[id].phase = passed
	case n.Op == flow.OpCatch:
		if r.wasGivenUp(id) {
			r.markSkipped(id, n.Last)
		}
	case r.skipRivals(id):
		r.nodes[id].phase = passed
	}
}

// beganLate reports whether a task had let a step through and is unsettled even so, as in the handler of a rerun. A
// dropped task doesn't count, since its loss has to be retraced before what depends on it.
func (r *retracing) beganLate(task flow.NodeID) bool {
	old := r.was[task]
	return old != 0 && r.oldPhase(task) != dropped && !r.old.hasSettled(old) && slices.ContainsFunc(r.old.Plan.Nodes[old].Dependents, r.old.hasPassed)
}

// wasGivenUp reports whether skipping the range that a node opens would leave nothing to undo. If not, as in a paused
// run that has yet to catch up, that is left to the run itself.
func (r *retracing) wasGivenUp(entry flow.NodeID) bool {
	for id := entry; id <= r.Plan.Nodes[entry].Last; id++ {
		if r.task(id) != nil && r.was[id] != 0 && r.old.hasBegun(r.was[id]) && r.oldPhase(id) != skipped {
			return false
		}
	}
	return true
}

// wasDealtWith reports whether the run has entered or skipped a gated step.
func (r *retracing) wasDealtWith(gate flow.NodeID) bool {
	for id := gate + 1; id < r.Plan.Nodes[gate].Last; id++ {
		if r.oldPhase(id) != waiting {
			return true
		}
	}
	return false
}

func (r *retracing) wasEntered(gate flow.NodeID) bool {
	for id := gate + 1; id < r.Plan.Nodes[gate].Last; id++ {
		if phase := r.oldPhase(id); phase != waiting && phase != skipped {
			return true
		}
	}
	return false
}

func (r *retracing) describe(id flow.NodeID) string {
	if r.task(id) != nil {
		return r.name(id)
	}
	return "a " + string(r.Plan.Nodes[id].Step.Kind)
}

// explain says why the chain doesn't come to a task as it did.
func (r *retracing) explain(task flow.NodeID) string {
	state := fmt.Sprintf("%s is %s", r.name(task), r.old.shownStatus(r.was[task]))
	switch was := r.oldPhase(task); {
	case was == dropped:
		return state + " in a step that failed, which is not guarded in the same way there"
	case was == skipped || was == waiting || r.nodes[task].phase != waiting:
		return state + ", but there the run would have taken another way"
	}
	clear(r.behind)
	r.markBehind(task)
	for id := range r.Plan.End {
		n, s := &r.Plan.Nodes[id], &r.nodes[id]
		stops := s.phase == waiting && r.reached(id) || n.Op == flow.OpTask && s.status == open && s.phase == active
		switch {
		case !r.behind[id] || !stops:
		case n.Op == flow.OpGate:
			return state + ", but there it depends on a task that is not done"
		case n.Op == flow.OpDecision:
			return state + ", but there it comes after a decision that is new or changed, or that lacks the branch which the run took"
		case n.Op != flow.OpTask || s.status != pending:
			return fmt.Sprintf("%s, but there it comes after %s", state, r.describe(id))
		case r.needer(id) != "":
			return fmt.Sprintf("%s, but there it comes after %s, which the run has not done, and whose output %s needs", state, r.name(id), r.needer(id))
		default:
			return fmt.Sprintf("%s, but there it comes after %s, which the run has not done; to go on without it, skip %[2]s", state, r.name(id))
		}
	}
	return state + ", but there the chain doesn't come to it"
}
