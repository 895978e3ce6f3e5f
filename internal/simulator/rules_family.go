package simulator

import (
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// adoption is a child of a subflow task.
type adoption struct {
	id       protocol.RunID
	replaced bool // by a reset
}

// followChildren takes the opening of a task.
func (t *task) followChildren(e *protocol.Event) {
	for _, child := range t.children {
		child.replaced = child.replaced || e.Reason == protocol.ReasonReset
	}
}

func isTheOnlyChild(r *record, t *task, e *protocol.Event) {
	r.require(e.Child.Shard() == r.id.Shard(), "the child %s of %s is in another shard", e.Child, t.name)
	r.require(!slices.ContainsFunc(r.events[t.opened.Seq:], func(earlier protocol.Event) bool { return earlier.Type == e.Type && earlier.Task == e.Task }),
		"one execution of %s starts two children", t.name)
}

// checkFamilies holds after each commit, which must have the changes of both parent and child.
func (a *audit) checkFamilies() {
	for _, id := range a.changed {
		r := a.byID[id]
		r.checkChildren()
		if parent := a.byID[r.view.Parent]; r.view.Parent != 0 && r.require(parent != nil, "its parent is not stored") {
			parent.checkChildren()
			known := slices.ContainsFunc(parent.task(r.view.ParentTask).children, func(c *adoption) bool { return c.id == id })
			r.require(known, "its parent has not started it for %s", r.view.ParentTask)
		}
	}
}

func (r *record) checkChildren() {
	for _, t := range r.ordered {
		if t.Kind != flow.KindSubflow || t.isList() || !r.require(!t.isOpen() || len(t.children) > 0, "%s is open with no child", t.name) {
			continue
		}
		for i, c := range t.children {
			child, latest := r.byID[c.id], i == len(t.children)-1
			if !r.require(child != nil, "the child %s of %s is not stored", c.id, t.name) {
				return
			}
			switch status := child.view.Status; {
			case latest && t.isOpen():
				r.require(!status.Ended() && r.view.Tasks[t.name].Child == c.id, "%s waits for its child %s, which is %s", t.name, c.id, status)
			case latest && t.status == protocol.TaskDone && status == protocol.Completed && !t.work.overruled:
				r.require(t.output() == string(child.view.Output), "%s has the output %s, and its child %s", t.name, t.output(), child.view.Output)
			default:
				r.require(status != protocol.Running, "%s is %s, and its child %s runs on", t.name, t.status, c.id)
			}
		}
	}
}

// checkChildrenAreUndone is for the end, when all undoing is over.
func (r *record) checkChildrenAreUndone() {
	undone := r.view.Status != protocol.Completed && !r.stopped
	for _, t := range r.ordered {
		for _, c := range t.children {
			if t.opened.Reason != protocol.ReasonCompensate && (undone || c.replaced || t.status == protocol.TaskCompensated) {
				r.byID[c.id].requireUndone(r)
			}
		}
	}
}

func (r *record) requireUndone(above *record) {
	if r.latest[protocol.EventRunCompleted] > 0 && r.view.Status == protocol.Cancelled {
		r.report.Tally["a completed child that was undone"]++
	}
	for _, t := range r.ordered {
		r.require(!t.hasEffectToUndo(), "run %s has undone it, but %s was not compensated", above.id, t.name)
		for _, c := range t.children {
			if t.opened.Reason != protocol.ReasonCompensate {
				r.byID[c.id].requireUndone(above)
			}
		}
	}
}
