package flow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/segno-flow/segno/formula"
)

// NewPlan makes the plan of a flow that has passed the checks before, such as a stored one. All others go
// through [Compile].
func NewPlan(f *Flow) (*Plan, error) {
	b := makePlan(f, func(*Expression, error) {})
	if b.err != nil {
		return nil, fmt.Errorf("flow %s: %w", f.Name, b.err)
	}
	return b.Plan, nil
}

// makePlan leaves out what is wrong in a flow, so that the checks can still judge the rest.
func makePlan(f *Flow, badExpression func(*Expression, error)) *planner {
	b := &planner{Plan: &Plan{Flow: f, byName: map[string]NodeID{}}, tasks: map[string]*Task{}, badExpression: badExpression}
	for i := range f.Tasks {
		b.tasks[f.Tasks[i].Name] = &f.Tasks[i]
	}
	b.compiled = map[string]*formula.Expr{}
	b.Nodes = make([]Node, 0, 2*len(f.Tasks)+2)
	start := b.add(Node{})
	b.End = b.add(Node{After: []NodeID{b.chain(f.Chain, start)}})
	for i := range f.Tasks {
		if _, placed := b.byName[f.Tasks[i].Name]; !placed {
			b.task(f.Tasks[i].Name, nil, nil)
		}
	}
	b.Output = b.compile(f.Output)
	b.planLabels()
	b.link()
	b.linkResets()
	b.configure()
	b.linkPeople()
	return b
}

var errTangled = errors.New("too many decisions in a row choose by the outcome of the same tasks")

type planner struct {
	*Plan
	tasks map[string]*Task
	guard NodeID
	err   error

	compiled      map[string]*formula.Expr
	handling      []NodeID // the guards in whose handlers the planner stands
	traced        int      // nodes visited to find what decisions choose by
	badExpression func(*Expression, error)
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
		first, rest := c.Split()
		prev, c = b.attached(first, prev), rest
	}
	return prev
}

// attached takes a step with those attached to it, the last of which is the outermost.
func (b *planner) attached(c Chain, prev NodeID) NodeID {
	switch {
	case len(c) == 1:
		return b.gated(&c[0], prev)
	case c[len(c)-1].IsGuard():
		return b.guarded(c, prev)
	default:
		return b.meanwhile(c, prev)
	}
}

func (b *planner) guarded(c Chain, prev NodeID) NodeID {
	last, outer := &c[len(c)-1], b.guard
	guard := b.add(Node{Op: OpGuard, Step: last, After: []NodeID{prev}})
	b.guard = guard
	exit := b.attached(c[:len(c)-1], guard)
	if exit == guard {
		exit = b.add(Node{Step: last, After: []NodeID{guard}})
	}
	b.guard = outer

	catch := b.add(Node{Op: OpCatch, Step: last, Entry: guard, After: []NodeID{exit, guard}, DependsOn: b.asyncSince(guard)})
	b.Nodes[guard].Catch = catch
	b.handling = append(b.handling, guard)
	handled := b.closeRange(catch, Node{Op: OpHandled, Entry: guard, After: []NodeID{b.chain(last.Chain, catch)}})
	b.handling = b.handling[:len(b.handling)-1]
	return b.closeRange(guard, Node{Op: OpMerge, After: []NodeID{exit, handled}})
}

// asyncSince lists the async tasks that were added after a node.
func (b *planner) asyncSince(first NodeID) []NodeID {
	var tasks []NodeID
	for id := first; int(id) < len(b.Nodes); id++ {
		if b.Nodes[id].Async() {
			tasks = append(tasks, id)
		}
	}
	return tasks
}

// meanwhile starts its lane when the step itself starts, which is after the step's dependsOn.
func (b *planner) meanwhile(c Chain, prev NodeID) NodeID {
	last := &c[len(c)-1]
	entry := b.add(Node{Op: OpMeanwhile, Step: last, After: []NodeID{prev}})
	exit := b.attached(c[:len(c)-1], entry)
	over, start := Node{Op: OpOver, Entry: entry, After: []NodeID{exit}, DependsOn: b.asyncSince(entry)}, entry
	if gate := entry + NodeID(len(c)-1); int(gate) < len(b.Nodes) && b.Nodes[gate].Op == OpGate && b.Nodes[gate].Step == &c[0] {
		start = gate
	}
	lane := b.lane(entry, start)
	b.chain(last.Chain, lane)
	b.Nodes[lane].Last = b.closeRange(entry, over) - 1
	return exit
}

func (b *planner) lane(entry, prev NodeID) NodeID {
	lane := b.add(Node{Op: OpLane, Step: b.Nodes[entry].Step, Entry: entry, After: []NodeID{prev}})
	b.Nodes[entry].Branches = append(b.Nodes[entry].Branches, lane)
	return lane
}

func (b *planner) race(s *Step, prev NodeID) NodeID {
	race := b.add(Node{Op: OpRace, Step: s, After: []NodeID{prev}})
	wins := make([]NodeID, len(s.Parallel))
	for i, c := range s.Parallel {
		lane := b.lane(race, race)
		exit := b.chain(c, lane)
		wins[i] = b.closeRange(lane, Node{Op: OpWin, Entry: race, After: []NodeID{exit}, DependsOn: b.asyncSince(lane)})
	}
	return b.closeRange(race, Node{Op: OpRaceEnd, Entry: race, After: wins})
}

func (b *planner) gated(s *Step, prev NodeID) NodeID {
	var awaited []NodeID
	if s.Kind == StepDecision {
		awaited = b.asyncValues(s, prev)
	}
	if len(s.DependsOn) == 0 && len(awaited) == 0 {
		return b.step(s, prev)
	}
	gate := b.add(Node{Op: OpGate, Step: s, After: []NodeID{prev}, DependsOn: awaited, Tolerates: b.tolerated(s, awaited)})
	exit := b.step(s, gate)
	if exit == gate {
		exit = b.add(Node{Step: s, After: []NodeID{gate}})
	}
	return b.closeRange(gate, Node{Op: OpGateEnd, After: []NodeID{exit, gate}})
}

// asyncValues lists the async tasks, among those placed so far, that a decision takes its value from.
// A handler doesn't wait for the tasks of its own step: they are undone, and settle only when it has ended.
func (b *planner) asyncValues(s *Step, prev NodeID) []NodeID {
	var sources []NodeID
	if on := b.compile(s.On); on != nil {
		sources = b.tasksRead(on)
	} else if s.On == nil && b.traced <= maxTraced {
		sources = b.trace(prev, nil)
		if b.traced += len(sources); b.traced > maxTraced {
			b.err = errTangled
		}
	}
	return slices.DeleteFunc(sources, func(id NodeID) bool {
		return !b.Nodes[id].Async() || slices.ContainsFunc(b.handling, func(guard NodeID) bool { return b.holds(guard, id) })
	})
}

// tolerated picks the awaited tasks whose error a decision asks for: to skip it when they fail would hide the answer.
// An explicit dependsOn keeps its meaning.
func (b *planner) tolerated(s *Step, awaited []NodeID) []NodeID {
	on := b.compile(s.On)
	if on == nil {
		return nil
	}
	var tasks []NodeID
	for _, read := range on.Reads() {
		name, isError := taskOf(read)
		required := slices.ContainsFunc(s.DependsOn, func(ref Ref) bool { return ref.Name == name })
		if id := b.byName[name]; isError && !required && slices.Contains(awaited, id) {
			tasks = append(tasks, id)
		}
	}
	return distinct(tasks)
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
	case StepRace:
		return b.race(s, prev)
	case StepResetTo:
		return b.add(Node{Op: OpResetTo, Step: s, Expr: b.compile(s.Note), After: []NodeID{prev}})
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
	if _, placed := b.byName[name]; placed || task == nil {
		b.err = fmt.Errorf("the task %s is unknown or placed twice", name)
		return after[0]
	}
	id := b.add(Node{
		Op: OpTask, Step: s, Task: task, After: after, NonResettable: task.Kind == KindSignal,
		Expr: b.compile(cmp.Or(task.At, task.Input)), Each: b.compile(task.Each), Until: b.compile(task.Until),
	})
	b.byName[name] = id
	if task.Each != nil {
		b.Nodes[id].firstItem = FirstItem + NodeID(len(b.lists))<<itemBits
		b.lists = append(b.lists, id)
	}
	if task.Kind == KindSubflow {
		b.Subflows = append(b.Subflows, id)
	}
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
	if expr := b.compiled[e.Source]; expr != nil {
		return expr
	}
	expr, err := formula.Compile(e.Source)
	if b.compiled[e.Source] = expr; err != nil {
		b.err = err
		b.badExpression(e, err)
	}
	return expr
}

// tasksRead lists the tasks whose output or error some expressions read. Any of them may be nil.
func (p *Plan) tasksRead(exprs ...*formula.Expr) []NodeID {
	var tasks []NodeID
	for _, e := range exprs {
		if e == nil {
			continue
		}
		for _, read := range e.Reads() {
			name, _ := taskOf(read)
			if id, ok := p.byName[name]; ok {
				tasks = append(tasks, id)
			}
		}
	}
	return distinct(tasks)
}

// taskOf names the task that a read is about, if it is about one, and says whether it asks for the task's error.
func taskOf(read formula.Read) (name string, isError bool) {
	if read.Name == "errors" && len(read.Path) > 0 {
		return read.Path[0], true
	}
	return read.Name, false
}
