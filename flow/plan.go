package flow

import (
	"fmt"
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

	byName map[string]NodeID
}

// NodeID is an index into [Plan.Nodes]. Node 0 is the start, so 0 also stands for "none".
type NodeID int32

// Op says when a node lets the chain pass.
type Op uint8

// The ops. A gate, a decision and a guard each open a range of nodes that ends at their Last:
//
//	gate      the step          gateEnd
//	decision  (join, branch)... merge
//	guard     the step          catch, the handler, handled, merge
const (
	OpJoin     Op = iota // when all of After have passed
	OpTask               // when the task is done or, if async, triggered
	OpGate               // when DependsOn have settled; if one of them failed, the step is skipped
	OpGateEnd            // when the step has passed or was skipped
	OpDecision           // when it has chosen one of Branches
	OpMerge              // when one of After has passed
	OpGuard              // at once
	OpCatch              // when the guarded step has failed and is undone; skipped once it can't fail
	OpHandled            // when the handler has passed
	OpFinish             // never: the run completes
	OpAbort              // never: the run fails
)

// Node is a task, or a point at which the chain forks, joins or waits.
type Node struct {
	Op   Op
	Step *Step         // where it comes from; nil for the start, End and compensating tasks
	Task *Task         // OpTask
	Expr *formula.Expr // a task's input, or a decision's on

	After, Next           []NodeID // the chain, both ways
	DependsOn, Dependents []NodeID // waits for a task's completion, both ways
	Readers               []NodeID // the nodes of the chain whose Expr reads this task

	Last     NodeID   // the end of the range that a gate, decision, branch, guard or catch opens
	Branches []NodeID // a decision's, in the order of Step.Branches
	Catch    NodeID   // a guard's
	Entry    NodeID   // the guard that a catch or handled belongs to
	Guard    NodeID   // the innermost guard whose step holds this node

	Compensator   NodeID
	ResetsTo      []NodeID // the resets allowed while this task is open
	Checkpoint    bool
	NonResettable bool
}

// Async reports whether the node is a task that the chain doesn't wait for.
func (n *Node) Async() bool { return n.Op == OpTask && n.Task.Kind == KindAsync }

// TaskNode finds a task by name.
func (p *Plan) TaskNode(name string) (NodeID, bool) {
	id, ok := p.byName[name]
	return id, ok
}

// NewPlan makes the plan of a flow that has passed the checks before, such as a stored one. All others go
// through [Compile].
func NewPlan(f *Flow) (*Plan, error) {
	b := planner{Plan: &Plan{Flow: f, byName: map[string]NodeID{}}, tasks: map[string]*Task{}}
	for i := range f.Tasks {
		b.tasks[f.Tasks[i].Name] = &f.Tasks[i]
	}
	start := b.add(Node{})
	b.End = b.add(Node{After: []NodeID{b.chain(f.Chain, start)}})
	for i := range f.Tasks {
		if _, placed := b.byName[f.Tasks[i].Name]; !placed {
			b.task(f.Tasks[i].Name, nil, nil)
		}
	}
	b.Output = b.compile(f.Output)
	b.link()
	b.configure()
	if b.err != nil {
		return nil, fmt.Errorf("flow %s: %w", f.Name, b.err)
	}
	return b.Plan, nil
}

type planner struct {
	*Plan
	tasks map[string]*Task
	guard NodeID
	err   error
}

func (b *planner) add(n Node) NodeID {
	n.Guard = b.guard
	b.Nodes = append(b.Nodes, n)
	return NodeID(len(b.Nodes) - 1)
}

// closeRange adds the last node of the range that entry opened.
func (b *planner) closeRange(entry NodeID, last Node) NodeID {
	last.Step = b.Nodes[entry].Step
	id := b.add(last)
	b.Nodes[entry].Last = id
	return id
}

// chain, like the methods below it, adds nodes after prev and returns the one that the next step waits for.
func (b *planner) chain(c Chain, prev NodeID) NodeID {
	for len(c) > 0 {
		n := 1
		for n < len(c) && c[n].IsGuard() {
			n++
		}
		prev, c = b.guarded(c[:n], prev), c[n:]
	}
	return prev
}

// guarded takes a step with its guards, the last of which is the outermost.
func (b *planner) guarded(c Chain, prev NodeID) NodeID {
	last := &c[len(c)-1]
	if len(c) == 1 {
		return b.gated(last, prev)
	}
	outer := b.guard
	guard := b.add(Node{Op: OpGuard, Step: last, After: []NodeID{prev}})
	b.guard = guard
	exit := b.guarded(c[:len(c)-1], guard)
	if exit == guard {
		exit = b.add(Node{Step: last, After: []NodeID{guard}})
	}
	b.guard = outer

	catch := b.add(Node{Op: OpCatch, Step: last, Entry: guard, After: []NodeID{exit, guard}})
	b.Nodes[guard].Catch = catch
	for id := guard; id < catch; id++ {
		if b.Nodes[id].Async() {
			b.Nodes[catch].DependsOn = append(b.Nodes[catch].DependsOn, id)
		}
	}
	handled := b.closeRange(catch, Node{Op: OpHandled, Entry: guard, After: []NodeID{b.chain(last.Chain, catch)}})
	return b.closeRange(guard, Node{Op: OpMerge, After: []NodeID{exit, handled}})
}

func (b *planner) gated(s *Step, prev NodeID) NodeID {
	var awaited []NodeID
	if s.Kind == StepDecision {
		awaited = b.asyncValues(s, prev)
	}
	if len(s.DependsOn) == 0 && len(awaited) == 0 {
		return b.step(s, prev)
	}
	gate := b.add(Node{Op: OpGate, Step: s, After: []NodeID{prev}, DependsOn: awaited})
	exit := b.step(s, gate)
	if exit == gate {
		exit = b.add(Node{Step: s, After: []NodeID{gate}})
	}
	return b.closeRange(gate, Node{Op: OpGateEnd, After: []NodeID{exit, gate}})
}

// asyncValues lists the async tasks, among those placed so far, that a decision takes its value from.
func (b *planner) asyncValues(s *Step, prev NodeID) []NodeID {
	var sources []NodeID
	if s.On == nil {
		sources = b.Sources(prev)
	} else if on := b.compile(s.On); on != nil {
		sources = b.tasksRead(on)
	}
	return slices.DeleteFunc(sources, func(id NodeID) bool { return !b.Nodes[id].Async() })
}

// Sources lists the tasks whose output may be that of the step that ends at a node.
func (p *Plan) Sources(exit NodeID) []NodeID {
	var tasks []NodeID
	seen := map[NodeID]bool{}
	for todo := []NodeID{exit}; len(todo) > 0; todo = todo[1:] {
		id := todo[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		if n := &p.Nodes[id]; n.Op == OpTask {
			tasks = append(tasks, id)
		} else {
			todo = append(todo, n.Upstream()...)
		}
	}
	return tasks
}

// Upstream lists the nodes that outputs flow from, through a node that has none of its own.
func (n *Node) Upstream() []NodeID {
	switch n.Op {
	case OpCatch, OpFinish, OpAbort:
		return nil
	case OpGateEnd:
		return n.After[:1]
	default:
		return n.After
	}
}

func (b *planner) step(s *Step, prev NodeID) NodeID {
	switch s.Kind {
	case StepTask:
		return b.task(s.Task, s, []NodeID{prev})
	case StepChain:
		return b.chain(s.Chain, prev)
	case StepParallel:
		exits := make([]NodeID, len(s.Parallel))
		for i, c := range s.Parallel {
			exits[i] = b.chain(c, prev)
		}
		return b.add(Node{Step: s, After: distinct(exits)})
	case StepDecision:
		return b.decision(s, prev)
	case StepFinish:
		return b.add(Node{Op: OpFinish, Step: s, After: []NodeID{prev}})
	case StepAbort:
		return b.add(Node{Op: OpAbort, Step: s, After: []NodeID{prev}})
	case StepSkip:
	default:
		b.err = fmt.Errorf("a step of kind %q can't stand here", s.Kind)
	}
	return prev
}

func (b *planner) task(name string, s *Step, after []NodeID) NodeID {
	task := b.tasks[name]
	if task == nil {
		b.err = fmt.Errorf("there is no task %s", name)
		return 0
	}
	id := b.add(Node{Op: OpTask, Step: s, Task: task, Expr: b.compile(task.Input), After: after})
	b.byName[name] = id
	return id
}

func (b *planner) decision(s *Step, prev NodeID) NodeID {
	decision := b.add(Node{Op: OpDecision, Step: s, Expr: b.compile(s.On), After: []NodeID{prev}})
	var exits []NodeID
	for _, branch := range s.Branches {
		entry := b.add(Node{Step: s, After: []NodeID{decision}})
		exits = append(exits, b.chain(branch.Chain, entry))
		b.Nodes[entry].Last = NodeID(len(b.Nodes) - 1)
		b.Nodes[decision].Branches = append(b.Nodes[decision].Branches, entry)
	}
	return b.closeRange(decision, Node{Op: OpMerge, After: exits})
}

func (b *planner) compile(e *Expression) *formula.Expr {
	if e == nil {
		return nil
	}
	expr, err := formula.Compile(e.Source)
	if err != nil {
		b.err = err
	}
	return expr
}

// tasksRead lists the tasks whose output or error an expression reads.
func (p *Plan) tasksRead(e *formula.Expr) []NodeID {
	var tasks []NodeID
	for _, read := range e.Reads() {
		name := read.Name
		if name == "errors" && len(read.Path) > 0 {
			name = read.Path[0]
		}
		if id, ok := p.byName[name]; ok {
			tasks = append(tasks, id)
		}
	}
	return distinct(tasks)
}

// link resolves dependsOn, which may point forward, and fills in the edges that run the other way.
func (b *planner) link() {
	for id := range b.End + 1 {
		n := &b.Nodes[id]
		if n.Op == OpGate {
			n.DependsOn = distinct(append(n.DependsOn, b.resolve(n.Step.DependsOn)...))
		}
		for _, from := range n.After {
			b.Nodes[from].Next = append(b.Nodes[from].Next, id)
		}
		for _, from := range n.DependsOn {
			b.Nodes[from].Dependents = append(b.Nodes[from].Dependents, id)
		}
		if n.Expr != nil {
			for _, from := range b.tasksRead(n.Expr) {
				b.Nodes[from].Readers = append(b.Nodes[from].Readers, id)
			}
		}
	}
}

func (b *planner) configure() {
	for i := range b.Nodes {
		if n := &b.Nodes[i]; n.Op == OpTask && n.Task.Compensate != nil {
			n.Compensator = b.resolve([]Ref{*n.Task.Compensate})[0]
		}
	}
	for _, id := range b.resolve(b.Flow.Checkpoints) {
		b.Nodes[id].Checkpoint = true
	}
	for _, id := range b.resolve(b.Flow.NonResettable) {
		b.Nodes[id].NonResettable = true
	}
	for _, rule := range b.Flow.Resets {
		for _, id := range b.resolve(rule.From) {
			b.Nodes[id].ResetsTo = distinct(append(b.Nodes[id].ResetsTo, b.resolve(rule.To)...))
		}
	}
}

func (b *planner) resolve(refs []Ref) []NodeID {
	ids := make([]NodeID, len(refs))
	for i, ref := range refs {
		var ok bool
		if ids[i], ok = b.byName[ref.Name]; !ok {
			b.err = fmt.Errorf("there is no task %s", ref.Name)
		}
	}
	return ids
}

func distinct(ids []NodeID) []NodeID {
	slices.Sort(ids)
	return slices.Compact(ids)
}
