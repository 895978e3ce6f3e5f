package machine

import "github.com/segno-flow/segno/flow"

// Resting has a bit for each task of a part that is open and that no worker holds. The bit of the start says that
// the run is under way, and that no worker holds anything of it.
func (r *Run) Resting(part int) (bits uint32) {
	first := part * PartSize
	for id := first; id < min(first+PartSize, len(r.Plan.Nodes)); id++ {
		if n := &r.nodes[id]; n.status == open && n.stage != leased {
			bits |= 1 << (id - first)
		}
	}
	if part == 0 && r.Ended == 0 && !r.Leased() {
		bits |= 1
	}
	return bits
}

// Working lists what [Run.Resting] leaves out because of workers.
func (r *Run) Working() (ids []flow.NodeID) {
	if r.Ended == 0 && r.Leased() {
		ids = append(ids, 0)
	}
	for id := range flow.NodeID(len(r.Plan.Nodes)) {
		if n := &r.nodes[id]; n.status == open && n.stage == leased {
			ids = append(ids, id)
		}
	}
	return ids
}

// StuckAt returns the compensating task at which the run is stuck, or 0.
func (r *Run) StuckAt() flow.NodeID {
	if r.Ended == 0 && r.paused == 0 && r.undoing != 0 && r.nodes[r.compensator()].hasFailed() {
		return r.compensator()
	}
	return 0
}

// IsAt reports whether a task is open, or the run is stuck at it.
func (r *Run) IsAt(task string) bool {
	id, exists := r.Plan.TaskNode(task)
	return exists && (r.nodes[id].status == open || r.StuckAt() == id)
}
