package machine

import (
	"slices"

	"github.com/segno-flow/segno/flow"
)

// aftermath is all that comes after a task: by the chain, by dependsOn, or by having read an output.
type aftermath struct {
	*Run
	members []flow.NodeID
	has     []bool        // by node
	awaits  []flow.NodeID // by node: for a reader, the latest task whose output it had read
}

func newAftermath(r *Run) *aftermath {
	return &aftermath{Run: r, has: make([]bool, len(r.nodes)), awaits: make([]flow.NodeID, len(r.nodes))}
}

// of returns the nodes in order. They and awaits hold until it is called again.
func (a *aftermath) of(task flow.NodeID, others ...flow.NodeID) []flow.NodeID {
	for _, id := range a.members {
		a.has[id], a.awaits[id] = false, 0
	}
	a.members = a.members[:0]
	for _, id := range others {
		a.add(id)
	}
	a.follow(task)
	for i := 0; i < len(a.members); i++ {
		a.spread(a.members[i])
	}
	slices.Sort(a.members)
	return a.members
}

func (a *aftermath) add(id flow.NodeID) {
	if !a.has[id] {
		a.has[id], a.members = true, append(a.members, id)
	}
}

func (a *aftermath) spread(id flow.NodeID) {
	n, s := &a.Plan.Nodes[id], &a.nodes[id]
	for inner := id + 1; inner <= n.Last; inner++ {
		a.add(inner)
	}
	if endsOthers(n) && s.phase == passed { // what it gave up has another chance
		for _, lane := range a.rivals(id) {
			a.add(lane)
		}
	}
	if n.Op == flow.OpHandled && (s.phase == skipped || a.nodes[a.Plan.Nodes[n.Entry].Catch].is(late)) {
		return // the chain did not wait for this handler
	}
	for _, edges := range [...][]flow.NodeID{n.Next, n.Dependents} {
		for _, next := range edges {
			if s.phase != waiting || a.nodes[next].phase == waiting {
				a.follow(next)
			}
		}
	}
	for _, reader := range n.Readers {
		if !a.hasRead(reader, id) {
			continue
		}
		a.follow(reader)
		a.add(reader)
		if a.nodes[a.awaits[reader]].known < s.known {
			a.awaits[reader] = id
		}
	}
}

// hasRead reports whether a node's expression was evaluated when a task's outcome could be seen.
func (r *Run) hasRead(reader, task flow.NodeID) bool {
	from, by := &r.nodes[task], &r.nodes[reader]
	if !from.isReached() || !by.isReached() || by.is(spared) || from.known == 0 || by.opened == 0 {
		return false
	}
	if r.readSince(reader, from.known) {
		return true
	}
	for item, s := range r.items(reader) {
		if s.opened == standInOpened || r.readSince(item, from.known) { // a view that lacks the item assumes so
			return true
		}
	}
	return false
}

// readSince reports whether a node or an item has evaluated an expression after an event: on opening, or for until.
func (r *Run) readSince(id flow.NodeID, event Seq) bool {
	s := r.node(id)
	wasJudged := r.spec(id).Until != nil && !r.isList(id) && s.status != open && s.status != pending
	return s.opened > event || wasJudged && (s.settled >= event || s.is(judgedLate))
}

// follow crosses an edge. A way that was not taken stays so, and a step that failed is tried again as a whole.
func (a *aftermath) follow(id flow.NodeID) {
	switch phase := a.nodes[id].phase; {
	case phase == dropped:
		a.add(a.droppedBy(id))
	case phase != skipped:
		a.add(id)
	case a.Plan.Nodes[id].Op == flow.OpCatch: // its step can fail again
		a.add(id)
	}
}
