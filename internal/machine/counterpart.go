package machine

import "github.com/segno-flow/segno/flow"

// Tasks are matched between versions by name. Other nodes that hold a choice have none, and are matched by place.

// landmark names a node by the task before it in the text that both versions have.
type landmark struct {
	after string
	kind  flow.StepKind
	on    string
	count int // of its like since that task
}

// sharedBefore gives for each node of a plan the latest task up to it that the other plan has too.
func sharedBefore(plan, other *flow.Plan) []string {
	names, latest := make([]string, plan.End), ""
	for id := range plan.End {
		if task := plan.Nodes[id].Task; task != nil {
			if _, shared := other.TaskNode(task.Name); shared {
				latest = task.Name
			}
		}
		names[id] = latest
	}
	return names
}

// landmarks marks the nodes that have no counterpart yet. If exact, decisions differ by what they choose on.
func landmarks(plan, other *flow.Plan, matched []flow.NodeID, exact bool) map[landmark]flow.NodeID {
	marks, counts := map[landmark]flow.NodeID{}, map[landmark]int{}
	for id, after := range sharedBefore(plan, other) {
		switch n := &plan.Nodes[id]; {
		case matched[id] != 0:
		case n.Op == flow.OpTask && n.Task.Name == after:
			marks[landmark{after: after}] = flow.NodeID(id)
		case n.Op == flow.OpDecision, n.Op == flow.OpCatch, endsOthers(n), n.Op == flow.OpResetTo, n.Op == flow.OpAbort:
			like := landmark{after: after, kind: n.Step.Kind}
			if exact {
				like.on = choosesOn(n)
			}
			marks[landmark{like.after, like.kind, like.on, counts[like]}] = flow.NodeID(id)
			counts[like]++
		}
	}
	return marks
}

func choosesOn(n *flow.Node) string {
	if n.Step.On == nil {
		return ""
	}
	return n.Step.On.Source
}

// counterparts gives for each node of the new plan that of the old, or 0. Decisions that are unchanged pair up first,
// so that a new one beside them doesn't take over their choice.
func counterparts(old, now *flow.Plan) []flow.NodeID {
	was, became := make([]flow.NodeID, len(now.Nodes)), make([]flow.NodeID, len(old.Nodes))
	for _, exact := range []bool{true, false} {
		before := landmarks(old, now, became, exact)
		for mark, id := range landmarks(now, old, was, exact) {
			if match := before[mark]; match != 0 {
				was[id], became[match] = match, id
			}
		}
	}
	return was
}
