// Package diagram draws flows, as SVG and as Mermaid text.
package diagram

import (
	"cmp"
	"slices"

	"github.com/segno-flow/segno/flow"
)

type shape uint8

const (
	point    shape = iota // a bend of a line
	label                 // a text on a line
	card                  // a task
	diamond               // a decision
	bar                   // where parallel steps fork or join
	junction              // where branches merge
	terminal              // the start, the end, finish, abort and resetTo
	wait                  // the dependsOn of a step that is not a task, or the start of a race
)

// node stands on a grid, so that the gaps between rows stay free for the lines that jump.
type node struct {
	shape  shape
	class  string
	text   string
	task   *flow.Task
	notes  []string
	mark   Mark
	row    int
	column float64
	span   float64 // in columns
	lean   float64 // from the column to the centre of a bar, whose lanes may be lopsided
}

// edge is a line of the chain. One that leaves a frame starts at the frame's right side.
type edge struct {
	from, to *node
	frame    *frame
}

// frame surrounds a step that is guarded, or that another runs beside.
type frame struct {
	guard       bool
	top, bottom *node
	left, right float64 // columns from the centre of top
	first, last int     // the nodes within
}

// jump is a set of lines beside the chain that share an end: what one step depends on, or the resets to one task.
type jump struct {
	from  []*node
	to    *node
	reset bool
}

type graph struct {
	name   string
	nodes  []*node
	edges  []edge
	frames []*frame
	jumps  []jump

	plan     *flow.Plan
	cards    map[string]*node
	waiting  []waiter
	resetsTo map[string][]*node // the resetTo steps, by their target
}

type waiter struct {
	node *node
	on   []flow.Ref
}

// tail is where the next step attaches. Its node is nil after the run has ended.
type tail struct {
	node *node
	row  int
}

func newGraph(p *flow.Plan) *graph {
	g := &graph{name: p.Flow.Name, plan: p, cards: map[string]*node{}, resetsTo: map[string][]*node{}}
	end := g.chain(p.Flow.Chain, g.add(tail{}, &node{shape: terminal, class: "start", text: p.Flow.Name}))
	if end.node != nil {
		g.add(end, &node{shape: terminal, class: "end", text: "end"})
	}
	g.addJumps()
	return g
}

func (g *graph) add(after tail, n *node) tail {
	if n.row = after.row; n.span == 0 {
		n.span = 1
	}
	g.nodes = append(g.nodes, n)
	g.connect(after.node, n)
	return tail{n, n.row + 1}
}

func (g *graph) connect(from, to *node) {
	if from != nil {
		g.edges = append(g.edges, edge{from: from, to: to})
	}
}

// chain lays steps out down column 0. Whoever puts them beside others shifts them afterwards.
func (g *graph) chain(c flow.Chain, at tail) tail {
	for len(c) > 0 {
		first, rest := c.Split()
		at, c = g.attached(first, at), rest
	}
	return at
}

func (g *graph) step(s *flow.Step, at tail) tail {
	if len(s.DependsOn) > 0 && s.Kind != flow.StepTask {
		at = g.add(at, &node{shape: wait, text: "wait"})
		g.waiting = append(g.waiting, waiter{at.node, s.DependsOn})
	}
	switch s.Kind {
	case flow.StepTask:
		id, _ := g.plan.TaskNode(s.Task)
		at = g.add(at, newCard(&g.plan.Nodes[id]))
		g.cards[s.Task] = at.node
		g.waiting = append(g.waiting, waiter{at.node, s.DependsOn})
	case flow.StepChain:
		at = g.chain(s.Chain, at)
	case flow.StepParallel, flow.StepRace:
		at = g.parallel(s, at)
	case flow.StepDecision:
		at = g.decision(s, at)
	case flow.StepFinish, flow.StepAbort, flow.StepResetTo:
		at = g.add(at, &node{shape: terminal, class: string(s.Kind), text: ending(s)})
		if s.Kind == flow.StepResetTo {
			g.resetsTo[s.Task] = append(g.resetsTo[s.Task], at.node)
		}
		at.node = nil
	}
	return at
}

func (g *graph) parallel(s *flow.Step, at tail) tail {
	if s.Kind == flow.StepRace {
		at = g.add(at, &node{shape: wait, class: "race", text: "race: the first wins"})
	}
	fork := g.add(at, &node{shape: bar, class: "fork"})
	exits, left, right := g.sideBySide(len(s.Parallel), func(i int) tail {
		first := len(g.nodes)
		if exit := g.chain(s.Parallel[i], fork); len(g.nodes) > first {
			return exit
		}
		return g.add(fork, &node{shape: point, span: 0.3})
	})
	fork.node.lean, fork.node.span = (left+right)/2, right-left+0.2
	if s.Kind == flow.StepRace {
		return g.gather(exits, &node{shape: junction, span: 0.1})
	}
	return g.gather(exits, &node{shape: bar, class: "join", lean: fork.node.lean, span: fork.node.span})
}

func (g *graph) decision(s *flow.Step, at tail) tail {
	choice := g.add(at, &node{shape: diamond, text: subject(s)})
	exits, _, _ := g.sideBySide(len(s.Branches), func(i int) tail {
		b := &s.Branches[i]
		name := &node{shape: label, class: "branch", text: b.Label}
		if b.Else {
			name.class, name.text = "else", "else"
		}
		if len(b.Chain) == 1 && b.Chain[0].Kind == flow.StepSkip && len(name.text) < 8 {
			name.span = 0.5
		}
		return g.chain(b.Chain, g.add(choice, name))
	})
	return g.gather(exits, &node{shape: junction, span: 0.1})
}

// attached takes a step with those attached to it, the last of which is the outermost.
func (g *graph) attached(c flow.Chain, at tail) tail {
	last := &c[len(c)-1]
	if len(c) == 1 {
		return g.step(last, at)
	}
	f := &frame{guard: last.IsGuard(), first: len(g.nodes)}
	top := g.add(at, &node{shape: point})
	inner := g.attached(c[:len(c)-1], top)
	exit := g.add(tail{inner.node, max(inner.row, top.row+1)}, &node{shape: point})
	const inset, clearance = 0.04, 0.08
	f.left, f.right = extent(g.nodes[f.first:])
	f.left, f.right = f.left+inset, f.right-inset
	for _, side := range []float64{f.left, f.right} { // keeps neighbours off the frame
		g.add(tail{row: top.row}, &node{shape: point, column: side, span: 2 * clearance})
	}
	f.top, f.bottom, f.last = top.node, exit.node, len(g.nodes)-1
	if g.frames = append(g.frames, f); inner.node == nil {
		exit.node = nil
	}

	name := g.add(tail{row: top.row}, &node{shape: label, class: "guard", text: attachedNames[last.Kind]})
	g.edges = append(g.edges, edge{from: f.top, to: name.node, frame: f})
	handled := g.chain(last.Chain, name)
	if !f.guard {
		name.node.class, handled.node = "meanwhile", nil
	}
	left, _ := extent(g.nodes[f.last+1:])
	shift(g.nodes[f.last+1:], f.right+clearance-left)
	return g.gather([]tail{exit, handled}, &node{shape: junction, span: 0.1})
}

// sideBySide lays lanes out with the middle one in column 0, and returns the columns of the first and the last.
func (g *graph) sideBySide(count int, lane func(int) tail) (exits []tail, first, last float64) {
	start, columns := len(g.nodes), make([]float64, count)
	var reach float64
	for i := range count {
		from := len(g.nodes)
		exits = append(exits, lane(i))
		left, right := extent(g.nodes[from:])
		columns[i] = reach - left
		shift(g.nodes[from:], columns[i])
		reach = columns[i] + right
	}
	middle := (columns[(count-1)/2] + columns[count/2]) / 2
	shift(g.nodes[start:], -middle)
	return exits, columns[0] - middle, columns[count-1] - middle
}

// gather brings lanes together at a node below them all.
func (g *graph) gather(exits []tail, n *node) tail {
	row := slices.MaxFunc(exits, func(a, b tail) int { return cmp.Compare(a.row, b.row) }).row
	exits = slices.DeleteFunc(exits, func(exit tail) bool { return exit.node == nil })
	switch {
	case len(exits) == 0:
		return tail{row: row}
	case len(exits) == 1 && n.shape == junction && exits[0].node.column == 0:
		return tail{exits[0].node, row}
	case len(exits) == 1 && n.shape == junction:
		n.shape = point
	}
	for _, exit := range exits {
		g.connect(exit.node, n)
	}
	return g.add(tail{row: row}, n)
}

func extent(nodes []*node) (left, right float64) {
	for _, n := range nodes {
		left, right = min(left, n.column+n.lean-n.span/2), max(right, n.column+n.lean+n.span/2)
	}
	return left, right
}

func shift(nodes []*node, by float64) {
	for _, n := range nodes {
		n.column += by
	}
}

func (g *graph) addJumps() {
	for _, w := range g.waiting {
		j := jump{to: w.node}
		for _, ref := range w.on {
			j.from = append(j.from, g.cards[ref.Name])
		}
		if len(j.from) > 0 {
			g.jumps = append(g.jumps, j)
		}
	}
	resets := make([][]*node, len(g.plan.Nodes))
	for from, n := range g.plan.Nodes {
		for _, to := range n.ResetsTo {
			if int(to) != from {
				resets[to] = append(resets[to], g.cards[n.Task.Name])
			}
		}
	}
	for to, from := range resets {
		name := g.plan.Name(flow.NodeID(to))
		if from = append(from, g.resetsTo[name]...); len(from) > 0 {
			g.jumps = append(g.jumps, jump{from: from, to: g.cards[name], reset: true})
		}
	}
}
