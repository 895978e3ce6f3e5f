package machine

import (
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/minheap"
)

// index is derived from the nodes, so that no step has to look at all of them. It is never stored.
type index struct {
	open    int           // tasks and items, but not the tasks that hold those items
	leased  int           // tasks that a worker holds
	awaited int           // abandoned tasks that a worker holds, or whose child is being undone
	owed    []flow.NodeID // tasks to compensate
	sorted  bool          // owed is in the order of settling
	frozen  []flow.NodeID // nodes that wait for the undoing to end
	reruns  int           // tasks that a resume has yet to run again
	holdups []holdup      // by node; nil until a task runs again
	lists   map[flow.NodeID]*itemList
	timers  minheap.Heap[timer]
	first   firstPart
	changed map[int]bool // parts, beyond the first
}

func (r *Run) rebuildIndex() {
	for id, s := range r.all() {
		if s.status == open && id != r.noticeNode() && !r.isList(id) {
			r.open++
		}
		if s.stage == leased {
			r.leased++
		}
		if s.isAwaited() {
			r.awaited++
		}
		if s.is(owed) && id.IsItem() {
			r.list(r.Plan.Owner(id)).owed++
		}
		if s.is(owed) && id != r.undoing {
			r.owed = append(r.owed, id)
		}
		if s.is(frozen) {
			r.frozen = append(r.frozen, id)
		}
		if s.is(again) {
			(&Turn{Run: r}).noteAgain(id)
		}
		if s.deadline != 0 {
			r.timers.Push(timer{s.deadline, id})
		}
		if s.sleeps() {
			r.timers.Push(timer{s.due, id})
		}
	}
}
