package machine

import "github.com/segno-flow/segno/flow"

// The lanes of a race, and the lane that meanwhile runs, are given up when something else ends first.

// endsOthers reports whether a node gives up lanes.
func endsOthers(n *flow.Node) bool { return n.Op == flow.OpWin || n.Op == flow.OpOver }

// passesWhileHeld reports whether a node only marks the end of a step. A resume holds up what follows it, but the
// lanes that the step's end gives up must not run on meanwhile.
func passesWhileHeld(n *flow.Node) bool {
	return endsOthers(n) || n.Op == flow.OpGateEnd || n.Op == flow.OpMerge || n.Op == flow.OpRaceEnd
}

// rivals lists the lanes that such a node gives up.
func (r *Run) rivals(id flow.NodeID) []flow.NodeID {
	var lanes []flow.NodeID
	for _, lane := range r.Plan.Nodes[r.Plan.Nodes[id].Entry].Branches {
		if r.Plan.Nodes[lane].Last != id {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

// tryWin ends a race. The chain goes on when the other lanes are undone.
func (t *Turn) tryWin(id flow.NodeID) {
	if settled, _ := t.dependencies(id); !settled {
		return
	}
	race := t.Plan.Nodes[id].Entry
	t.pass(id)
	t.record(Event{Type: raceWon, Node: id, Detail: t.winner(race)})
	for _, lane := range t.rivals(id) {
		t.skip(lane, t.Plan.Nodes[lane].Last)
	}
	if len(t.frozen) > 0 {
		t.freeze(t.Plan.Nodes[race].Last)
	}
}

// winner returns the outcome of a race that has ended.
func (r *Run) winner(race flow.NodeID) string {
	for _, lane := range r.Plan.Nodes[race].Branches {
		if r.hasPassed(r.Plan.Nodes[lane].Last) {
			return r.Plan.LaneName(lane)
		}
	}
	return ""
}

// tryOver abandons what ran beside a step. A task that it cuts short is undone, and one that has ended stands.
func (t *Turn) tryOver(over flow.NodeID) {
	if settled, _ := t.dependencies(over); !settled {
		return
	}
	t.pass(over)
	for id := t.rivals(over)[0]; id < over; id++ {
		if s := &t.nodes[id]; !s.isReached() || s.status == pending || s.status == open {
			t.skip(id, id)
			continue
		}
		t.setPhase(id, skipped)
		t.edit(id).flags |= spared
		t.endAgain(id)
		t.announce(id)
	}
}
