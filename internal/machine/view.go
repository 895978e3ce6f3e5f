package machine

import (
	"iter"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

var statusNames = [...]protocol.TaskStatus{
	protocol.TaskPending, protocol.TaskOpen, protocol.TaskDone, protocol.TaskFailed, protocol.TaskTimedOut,
	protocol.TaskCancelled, protocol.TaskCompensated,
}

// View shows the run as its users see it.
func (r *Run) View() *protocol.Run {
	view := &protocol.Run{
		RunSummary: protocol.RunSummary{
			ID: r.ID, Flow: r.Plan.Flow.Name, Version: r.Version, Key: r.Key, Status: r.Status(),
			Started: r.Started.Clock(), Ended: r.Ended.Clock(),
		},
		Priority: int(r.Priority), Notify: r.Notify, Input: orNull(r.read(r.input)), Output: orNull(r.read(r.output)),
		Outcome: r.outcome(), Error: r.failure(r.error),
		Tasks: make(map[string]protocol.Task, len(r.Plan.Flow.Tasks)), Actions: r.actions(),
	}
	waits := newWaits(r)
	for id := range r.noticeNode() {
		if task := r.task(id); task != nil {
			view.Tasks[task.Name] = r.taskView(id, len(view.Tasks), waits)
		}
	}
	return view
}

func (r *Run) taskView(id flow.NodeID, order int, waits *waits) protocol.Task {
	s, task := &r.nodes[id], r.task(id)
	view := protocol.Task{
		Kind: string(task.Kind), Status: r.shownStatus(id), Order: order, Revision: int(s.revision), Output: null,
		WaitsFor: waits.of(id), Deadline: s.deadline.Clock(), Title: task.Title, Role: task.Role,
	}
	if view.Status == protocol.TaskPending || view.Status == protocol.TaskSkipped {
		return view
	}
	view.Attempt, view.Output, view.Error = int(s.attempt), orNull(r.read(s.output)), r.failure(s.error)
	if s.stage == queued {
		view.Queue = r.Queue(id)
	}
	if s.reason != first {
		view.Reason = reasonNames[s.reason]
	}
	if s.status == open && task.Kind == flow.KindCustomer {
		view.Input, view.Previous = r.inputOf(id), r.read(s.previous)
		if task.Form != nil {
			view.Form = task.Form.Schema()
		}
	}
	return view
}

func (r *Run) shownStatus(id flow.NodeID) protocol.TaskStatus {
	s := &r.nodes[id]
	status := s.status
	if s.is(cleared) && !s.is(owed) {
		status = pending
	}
	neverComes := s.phase == skipped || s.phase == dropped || r.Ended != 0 && (r.ending != fails || r.aborted())
	switch {
	case status == open && r.holds(id):
		return protocol.TaskHeld
	case status == pending && neverComes, status == done && s.phase == skipped && !s.is(owed):
		return protocol.TaskSkipped
	default:
		return statusNames[status]
	}
}

func (r *Run) action(do string, id flow.NodeID) protocol.Action {
	return protocol.Action{Do: do, Task: r.name(id), Revision: int(r.nodes[id].revision)}
}

func (r *Run) actions() []protocol.Action {
	var actions []protocol.Action
	for id := flow.NodeID(0); r.open > 0 && int(id) < len(r.nodes); id++ {
		if r.nodes[id].status == open && r.task(id).Kind == flow.KindCustomer && !r.holds(id) {
			actions = append(actions, r.action("complete", id))
		}
	}
	switch status := r.Status(); {
	case status == protocol.Stuck:
		actions = append(actions, protocol.Action{Do: "retry"}, r.action("skip", r.compensator()))
	case status == protocol.Failed && !r.aborted():
		actions = append(actions, protocol.Action{Do: "retry"})
	}
	if r.ending != goesOn {
		return actions
	}
	if !r.resuming() && len(r.staleTasks()) > 0 {
		actions = append(actions, protocol.Action{Do: "resume"})
	}
	for _, id := range r.allowedResets() {
		actions = append(actions, r.action("reset", id))
	}
	return append(actions, protocol.Action{Do: "cancel"})
}

// Payloads lists, some more than once, the payloads that a view or the next attempts read. Those of open tasks
// come first.
func (r *Run) Payloads() iter.Seq[Payload] {
	return func(yield func(Payload) bool) {
		more := true
		each := func(payloads ...Payload) {
			for _, p := range payloads {
				more = more && (p.Seq == 0 || yield(p))
			}
		}
		each(r.input, r.output, r.error)
		for id := range flow.NodeID(len(r.nodes)) {
			if s := &r.nodes[id]; s.status == open || id == r.undoing {
				each(s.input, s.previous, s.output)
				for _, source := range s.sources {
					each(source.output)
				}
			}
		}
		for i := len(r.nodes) - 1; i >= 0; i-- {
			each(r.nodes[i].output, r.nodes[i].error)
		}
	}
}
