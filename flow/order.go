package flow

import "slices"

// order is the graph of all that a node may wait for.
type order struct {
	*Plan
	sorted []NodeID // each node after all that it waits for; nil if there is a cycle
	cycles [][]wait

	state []uint8
	stack []wait
}

// wait is an edge. For one that comes from dependsOn, task is the task named, and on is that task or the end
// of a handler that would hold it back.
type wait struct{ node, on, task NodeID }

const (
	unvisited = iota
	visiting
	visited
)

func newOrder(p *Plan) *order {
	o := &order{Plan: p, state: make([]uint8, p.End+1), sorted: make([]NodeID, 0, p.End+1)}
	for id := range p.End + 1 {
		if o.state[id] == unvisited {
			o.visit(id)
		}
	}
	if len(o.cycles) > 0 {
		o.sorted = nil
	}
	return o
}

func (o *order) visit(id NodeID) {
	o.state[id] = visiting
	n := &o.Nodes[id]
	for _, before := range n.After {
		o.follow(wait{node: id, on: before})
	}
	for _, task := range n.DependsOn {
		if task > o.End {
			continue
		}
		o.follow(wait{id, task, task})
		if n.Op != OpGate {
			continue
		}
		// An outer handler ends after the inner ones, so the outermost stands for all.
		if guards := o.guardsBetween(task, id); len(guards) > 0 {
			o.follow(wait{id, o.handled(guards[len(guards)-1]), task})
		}
	}
	o.state[id] = visited
	o.sorted = append(o.sorted, id)
}

func (o *order) follow(w wait) {
	o.stack = append(o.stack, w)
	if state := o.state[w.on]; state == unvisited {
		o.visit(w.on)
	} else if state == visiting && len(o.cycles) <= maxProblems {
		start := slices.IndexFunc(o.stack, func(earlier wait) bool { return earlier.node == w.on })
		o.cycles = append(o.cycles, slices.Clone(o.stack[start:]))
	}
	o.stack = o.stack[:len(o.stack)-1]
}

// guardsBetween lists, from the inside out, the guards that hold a task but not the gate that waits for it.
func (o *order) guardsBetween(task, gate NodeID) []NodeID {
	var guards []NodeID
	for guard := o.Nodes[task].Guard; guard != 0 && !o.holds(guard, gate); guard = o.Nodes[guard].Guard {
		guards = append(guards, guard)
	}
	return guards
}

func (o *order) handled(guard NodeID) NodeID { return o.Nodes[o.Nodes[guard].Catch].Last }
