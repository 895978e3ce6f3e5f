package machine

import (
	"slices"

	"github.com/segno-flow/segno/flow"
)

// Resume runs again the done tasks that ask for it. While one resume is unfinished, another does nothing.
func (t *Turn) Resume() error {
	if err := t.requireMoving("resume"); err != nil {
		return err
	}
	if t.resuming() {
		return nil
	}
	t.record(Event{Type: runResumed, Actor: t.Actor})
	for _, id := range t.staleTasks() {
		previous := t.nodes[id].output
		t.edit(id).flags |= resumed
		t.beginAgain(id)
		t.rewind(id, onResume)
		t.edit(id).previous = previous
		t.wake(id)
	}
	for _, task := range t.Plan.Subflows {
		t.tellChildren(task, pleaseResume)
	}
	t.advance()
	return nil
}

// resuming reports whether a task is still to run again. One that failed counts until its handler has ended.
func (r *Run) resuming() bool { return r.reruns > 0 }

// staleTasks lists the tasks that a resume would run again.
func (r *Run) staleTasks() []flow.NodeID {
	var stale, crossed []flow.NodeID
	for id := range r.Plan.End {
		n, s := &r.Plan.Nodes[id], &r.nodes[id]
		if n.Checkpoint && s.isDone() && !s.is(cleared) && s.phase != dropped && (s.phase != skipped || s.is(spared)) { // also one that a reset kept
			crossed = append(crossed, id)
		}
		if r.isDone(id) && n.Task.Rerun {
			stale = append(stale, id)
		}
	}
	if len(stale) == 0 || len(crossed) == 0 {
		return stale
	}
	safe := make([]bool, r.Plan.End)
	for ; len(crossed) > 0; crossed = crossed[1:] {
		if id := crossed[0]; !safe[id] {
			safe[id] = true
			crossed = append(crossed, r.Plan.Nodes[id].After...)
			if r.wayOf(id) == taken {
				crossed = append(crossed, r.Plan.Nodes[id].DependsOn...)
			}
		}
	}
	return slices.DeleteFunc(stale, func(id flow.NodeID) bool { return safe[id] })
}
