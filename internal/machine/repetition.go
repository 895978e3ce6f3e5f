package machine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/segno-flow/segno/flow"
)

// An upgrade must not have a done task done again, under its own name or a new one.

func (r *Run) hasOutlived(task string) bool { return strings.Contains(r.outlived, " "+task+" ") }

// comesBack reports whether a new task is one that was done before an earlier upgrade dropped it, as in a rollback.
func (r *retracing) comesBack(id flow.NodeID) bool {
	return r.was[id] == 0 && r.task(id) != nil && r.old.hasOutlived(r.name(id))
}

// mayRename reports whether a task may be a forgotten one under a new name.
func (r *retracing) mayRename(id, forgotten flow.NodeID) bool {
	return r.was[id] == 0 && r.task(id) != nil && r.task(id).Kind == r.old.task(forgotten).Kind
}

// repetition refuses a move that may do a done task again: one that comes back, or a new one that stands in its
// place or would open at once.
func (r *retracing) repetition() string {
	oldPlaces, places := sharedBefore(r.old.Plan, r.Plan), sharedBefore(r.Plan, r.old.Plan)
	forgotten := slices.Clone(r.forgotten)
	for _, id := range r.bypassed { // each accounts for one
		if i := slices.IndexFunc(forgotten, func(old flow.NodeID) bool { return r.mayRename(id, old) }); i >= 0 {
			forgotten = slices.Delete(forgotten, i, i+1)
		}
	}
	for id := range r.Plan.End {
		if r.nodes[id].phase == waiting && r.comesBack(id) && r.reached(id) {
			why := r.name(id) + " was done before an upgrade dropped it, and would be done again"
			if needer := r.needer(id); needer != "" {
				return why + "; its output, which " + needer + " needs, was not kept"
			}
			return why + "; to go on without it, skip " + r.name(id)
		}
		for _, old := range forgotten {
			if r.nodes[id].phase != waiting || !r.mayRename(id, old) || !r.reached(id) && places[id] != oldPlaces[old] {
				continue
			}
			why := fmt.Sprintf("it lacks %s, which is done, and the new %s may do that work again", r.old.name(old), r.name(id))
			if r.reached(id) && r.needer(id) == "" {
				why += "; if it is the same task, skip " + r.name(id)
			}
			return why + "; to have it done, go by way of a version that has neither"
		}
	}
	return ""
}
