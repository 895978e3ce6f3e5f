package simulator

import "github.com/segno-flow/segno/protocol"

// checkView compares what a run shows with what its history says.
func (r *record) checkView() {
	endedAt := max(r.latest[protocol.EventRunCompleted], r.latest[protocol.EventRunFailed], r.latest[protocol.EventRunCancelled])
	ended := endedAt == r.movedAt
	r.require(r.view.Status.Ended() == ended, "it shows as %s after the event %s", r.view.Status, r.previous())
	r.require((r.view.Status == protocol.Paused) == r.isPaused(), "it shows as %s, against its history of pauses", r.view.Status)
	r.checkLanes()
	for _, t := range r.ordered {
		shown, isShown := r.view.Tasks[t.name]
		if !isShown {
			r.require(t.owner != nil && !t.isOpen(), "%s is not shown", t.name)
			continue
		}
		open := shown.Status == protocol.TaskOpen || shown.Status == protocol.TaskHeld
		r.require(open == t.isOpen(), "%s shows as %s, and by the history is %s", t.Name, shown.Status, t.status)
		r.require(shown.Revision == max(t.openings-1, 0), "%s shows revision %d after %d openings", t.Name, shown.Revision, t.openings)
		if !ended && (open || shown.Status == protocol.TaskPending) {
			r.require(shown.WaitsFor != "" && shown.WaitsFor != "the steps before it", "%s is %s, and doesn't say what it waits for", t.Name, shown.Status)
		}
		if r.view.Status == protocol.Completed && r.view.Outcome == "" && shown.Status != protocol.TaskDone {
			r.require(!t.hasEffectToUndo() || t.work.skipped && shown.Status == protocol.TaskSkipped, "it completes with %s %s, but not compensated", t.Name, shown.Status)
		}
	}
}

func (r *record) waits() map[string]string {
	waits := map[string]string{}
	for name, t := range r.view.Tasks {
		if t.WaitsFor != "" {
			waits[name] = t.WaitsFor
		}
	}
	return waits
}
