package flow

import (
	"slices"

	"github.com/segno-flow/segno/formula"
)

// Plan is a flow as a graph without cycles, for engines and tools. It is never changed once made.
//
// Stored runs refer to nodes by number, so the numbering of a given flow is part of the store's format.
type Plan struct {
	Flow   *Flow
	Nodes  []Node // the start, the chain in the order of its text, End, then the compensating tasks
	End    NodeID
	Output *formula.Expr
	Labels []PlannedLabel

	Subflows []NodeID // the tasks of that kind
	HasStaff bool     // some task has a role

	byName map[string]NodeID
	lists  []NodeID // the tasks with each
}

// NodeID is an index into [Plan.Nodes]. Node 0 is the start, so 0 also stands for "none".
type NodeID int32

// Op says when a node lets the chain pass.
type Op uint8

// The ops. Some open a range of nodes that ends at their Last:
//
//	gate       the step                 gateEnd
//	decision   (join, branch)...        merge
//	guard      the step                 catch, the handler, handled, merge
//	race       (lane, its steps, win)...  raceEnd
//	meanwhile  the step                 lane, its steps, over
const (
	OpJoin      Op = iota // when all of After have passed
	OpTask                // when the task is done or, if async, triggered
	OpGate                // when DependsOn have settled; if one that it doesn't tolerate failed, the step is skipped
	OpGateEnd             // when the step has passed or was skipped
	OpDecision            // when it has chosen one of Branches
	OpMerge               // when one of After has passed
	OpGuard               // at once
	OpCatch               // when the guarded step has failed and is undone; skipped once it can't fail
	OpHandled             // when the handler has passed
	OpFinish              // never: the run completes
	OpAbort               // never: the run fails
	OpResetTo             // never: the run goes back to Target
	OpRace                // at once
	OpLane                // at once; it opens steps that are given up when others end first
	OpWin                 // when its lane has ended, async tasks included, before the others of its race
	OpRaceEnd             // when one of After has passed, and the other lanes are undone
	OpMeanwhile           // at once
	OpOver                // when the step that a lane runs beside has ended, async tasks included; nothing follows it
)

// Node is a task, or a point at which the chain forks, joins or waits.
type Node struct {
	Op   Op
	Step *Step         // where it comes from; nil for the start, End and compensating tasks
	Task *Task         // OpTask
	Expr *formula.Expr // a task's input, a timer's at, a decision's on, or the note of resetTo

	Each, Until *formula.Expr

	After, Next           []NodeID // the chain, both ways
	DependsOn, Dependents []NodeID // waits for a task's completion, both ways
	Tolerates             []NodeID // of a gate's DependsOn, those whose failure doesn't skip the step
	Readers               []NodeID // the nodes of the chain whose expressions read this task

	Last     NodeID   // the end of the range that the node opens
	Branches []NodeID // a decision's, in the order of Step.Branches; the lanes of a race or meanwhile
	Catch    NodeID   // a guard's
	Entry    NodeID   // the guard, race or meanwhile that a catch, handled, lane, win or over belongs to
	Target   NodeID   // a resetTo's
	Guard    NodeID   // the innermost guard whose step holds this node

	Compensator   NodeID
	ResetsTo      []NodeID // the resets allowed while this task is open
	NotBy, Bars   []NodeID // the tasks whose doer may not do this one, both ways
	Checkpoint    bool
	NonResettable bool
	Reopens       bool // some resetTo goes back to this task
	Recurs        bool // some resetTo goes back to this task or to an earlier one

	firstItem NodeID
}

// Async reports whether the node is a task that the chain doesn't wait for.
func (n *Node) Async() bool { return n.Op == OpTask && n.Task.Kind == KindAsync }

// TaskNode finds a task by name.
func (p *Plan) TaskNode(name string) (NodeID, bool) {
	id, ok := p.byName[name]
	return id, ok
}

// LaneName returns the name of the first task in a lane of a race, which is the race's outcome if that lane wins.
func (p *Plan) LaneName(lane NodeID) string {
	for id := lane; id < p.Nodes[lane].Last; id++ {
		if task := p.Nodes[id].Task; task != nil {
			return task.Name
		}
	}
	return ""
}

// ChoosesBy reports whether the outcome that a decision without on chooses by may be that of a task.
func (p *Plan) ChoosesBy(decision, task NodeID) bool {
	return slices.Contains(p.trace(p.Nodes[decision].After[0], nil), task)
}

// trace lists the nodes that the outcome of the step that ends at exit may come from or through: it goes upstream as
// far as tasks and the ends of races. If live is given, it keeps to the nodes that can pass.
func (p *Plan) trace(exit NodeID, live []bool) []NodeID {
	var nodes []NodeID
	seen := map[NodeID]bool{}
	for todo := []NodeID{exit}; len(todo) > 0; todo = todo[1:] {
		id := todo[0]
		if seen[id] || live != nil && !live[id] {
			continue
		}
		seen[id], nodes = true, append(nodes, id)
		if n := &p.Nodes[id]; !n.hasOutcome() {
			todo = append(todo, n.Upstream()...)
		}
	}
	return nodes
}

func (n *Node) hasOutcome() bool { return n.Op == OpTask || n.Op == OpRaceEnd }

// Upstream lists the nodes that outputs flow from, through a node that has none of its own.
func (n *Node) Upstream() []NodeID {
	switch n.Op {
	case OpCatch, OpFinish, OpAbort, OpResetTo:
		return nil
	case OpGateEnd:
		return n.After[:1]
	default:
		return n.After
	}
}

// GuardOf returns the innermost guard of a kind whose step holds a node, or 0.
func (p *Plan) GuardOf(id NodeID, kind StepKind) NodeID {
	guard := p.Nodes[id].Guard
	for guard != 0 && p.Nodes[guard].Step.Kind != kind {
		guard = p.Nodes[guard].Guard
	}
	return guard
}

// holds reports whether a node lies in the step that a guard guards.
func (p *Plan) holds(guard, id NodeID) bool { return guard < id && id < p.Nodes[guard].Catch }
