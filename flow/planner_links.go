package flow

import (
	"fmt"
	"slices"
)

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
		for _, from := range b.tasksRead(n.Expr, n.Each, n.Until) {
			if from != id {
				b.Nodes[from].Readers = append(b.Nodes[from].Readers, id)
			}
		}
	}
}

// linkResets gives each resetTo its target.
func (b *planner) linkResets() {
	earliest := b.End
	for id := range b.End {
		if n := &b.Nodes[id]; n.Op == OpResetTo {
			n.Target = b.find(Ref{Name: n.Step.Task})
			b.Nodes[n.Target].Reopens, earliest = true, min(earliest, n.Target)
		}
	}
	for id := earliest; id < b.End; id++ {
		b.Nodes[id].Recurs = true
	}
}

// linkPeople fills in notBy, which holds whichever of two tasks is done first.
func (b *planner) linkPeople() {
	for id := range NodeID(len(b.Nodes)) {
		if task := b.Nodes[id].Task; task != nil {
			b.HasStaff = b.HasStaff || task.Role != ""
			b.Nodes[id].NotBy = b.resolve(task.NotBy)
			for _, other := range b.Nodes[id].NotBy {
				b.Nodes[other].Bars = append(b.Nodes[other].Bars, id)
			}
		}
	}
}

func (b *planner) configure() {
	for i := range b.Nodes {
		if n := &b.Nodes[i]; n.Op == OpTask && n.Task.Compensate != nil {
			n.Compensator = b.find(*n.Task.Compensate)
		}
	}
	for _, id := range b.resolve(b.Flow.Checkpoints) {
		b.Nodes[id].Checkpoint = true
	}
	for _, id := range b.resolve(b.Flow.NonResettable) {
		b.Nodes[id].NonResettable = true
	}
	for _, rule := range b.Flow.Resets {
		to := b.resolve(rule.To)
		for _, id := range b.resolve(rule.From) {
			b.Nodes[id].ResetsTo = append(b.Nodes[id].ResetsTo, to...)
		}
	}
	for i := range b.Nodes {
		b.Nodes[i].ResetsTo = distinct(b.Nodes[i].ResetsTo)
	}
}

func (b *planner) resolve(refs []Ref) []NodeID {
	var ids []NodeID
	for _, ref := range refs {
		if id := b.find(ref); id != 0 {
			ids = append(ids, id)
		}
	}
	return ids
}

func (b *planner) find(ref Ref) NodeID {
	id, ok := b.byName[ref.Name]
	if !ok {
		b.err = fmt.Errorf("there is no task %s", ref.Name)
	}
	return id
}

func distinct(ids []NodeID) []NodeID {
	slices.Sort(ids)
	return slices.Compact(ids)
}
