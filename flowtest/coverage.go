package flowtest

import (
	"cmp"
	"fmt"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Branch is a way through a flow: out of a decision, into a handler, a lane winning its race, or a task.
type Branch struct {
	Flow string `json:"flow"`
	File string `json:"file,omitzero"`
	Line int    `json:"line,omitzero"`
	What string `json:"what"`
}

func (b Branch) String() string {
	if b.Line == 0 {
		return b.Flow + ": " + b.What
	}
	return fmt.Sprintf("%s:%d: %s", b.File, b.Line, b.What)
}

// way is the node that a branch begins at; for a lane, the one that it wins at.
type way struct {
	flow, file string
	node       flow.NodeID
}

func wayTo(plan *flow.Plan, node flow.NodeID) way { return way{plan.Flow.Name, plan.Flow.File, node} }

// observe tells the suite what has happened since it was last told.
func (w *World) observe() {
	w.t.Helper()
	w.suite.lock.Lock()
	defer w.suite.lock.Unlock()
	for i := 0; i < len(w.runs); i++ {
		id := w.runs[i]
		plan := w.planOf(id)
		w.check(w.core.Visit(background, id, w.observed[id], func(event protocol.Event, node flow.NodeID) {
			w.observed[id], w.suite.taken[wayTo(plan, takenBy(plan, event, plan.Owner(node)))] = event.Seq, true
			if event.Child != 0 {
				w.runs, w.places[event.Child] = append(w.runs, event.Child), w.placeOf(id).within(event.Task)
			}
		}))
	}
}

// takenBy returns the way that an event takes, or else the flow's start.
func takenBy(plan *flow.Plan, event protocol.Event, id flow.NodeID) flow.NodeID {
	switch event.Type {
	case protocol.EventTaskOpened, protocol.EventRaceWon:
		return id
	case protocol.EventHandlerStarted:
		return plan.Nodes[plan.GuardOf(id, flow.StepKind(event.Detail))].Catch
	case protocol.EventBranchChosen:
		for i, branch := range plan.Nodes[id].Step.Branches {
			if labelOf(branch) == event.Detail {
				return plan.Nodes[id].Branches[i]
			}
		}
	}
	return 0
}

func labelOf(branch flow.Branch) string {
	if branch.Else {
		return "else"
	}
	return branch.Label
}

// Untaken lists the branches that no test has taken, in the flows that some test has run. What lies inside such a
// branch is not listed again.
func (s *Suite) Untaken() []Branch {
	s.lock.Lock()
	defer s.lock.Unlock()
	var untaken []Branch
	listed := map[way]bool{}
	for _, plan := range s.plans {
		if start := wayTo(plan, 0); s.taken[start] && !listed[start] {
			untaken, listed[start] = append(untaken, s.untakenIn(plan)...), true
		}
	}
	return untaken
}

func (s *Suite) untakenIn(plan *flow.Plan) (untaken []Branch) {
	for id := flow.NodeID(1); int(id) < len(plan.Nodes); id++ {
		if what, at := nameWay(plan, id); what != "" && !s.taken[wayTo(plan, id)] {
			untaken = append(untaken, Branch{plan.Flow.Name, plan.Flow.File, at.Line, what})
			id = cmp.Or(plan.Nodes[id].Last, id)
		}
	}
	return untaken
}

// nameWay returns "" for a node at which no branch begins.
func nameWay(plan *flow.Plan, id flow.NodeID) (string, flow.Pos) {
	switch n := &plan.Nodes[id]; {
	case n.Op == flow.OpTask:
		return "the task " + n.Task.Name, n.Task.Pos
	case n.Op == flow.OpCatch:
		return "the handler of " + string(n.Step.Kind), n.Step.Pos
	case n.Op == flow.OpWin:
		for _, lane := range plan.Nodes[n.Entry].Branches {
			if plan.Nodes[lane].Last == id {
				return plan.LaneName(lane) + " winning the race", n.Step.Pos
			}
		}
	case len(n.After) == 1 && plan.Nodes[n.After[0]].Op == flow.OpDecision:
		decision := &plan.Nodes[n.After[0]]
		for i, branch := range decision.Step.Branches {
			if decision.Branches[i] == id {
				return "the branch " + labelOf(branch), branch.Pos
			}
		}
	}
	return "", flow.Pos{}
}
