package simulator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

// staff are few, so that they get in each other's way.
var staff = []string{"clerk1", "clerk2", "clerk3"}

// duty is who has to do with a task of staff, by the history.
type duty struct{ holder, doneBy string }

func (w *world) assign(r *record) *command {
	task := w.offered(r, "complete")
	if w.chance(0.1) {
		task = w.anyTask(r, "")
	}
	shown := r.view.Tasks[task]
	if shown.Role == "" {
		return nil
	}
	req := protocol.AssignRequest{
		Run: r.id, Task: task, Revision: shown.Revision, From: pick(w.Rand, "", shown.Assignee),
		Do: pick(w.Rand, protocol.ClaimTask, protocol.ClaimTask, protocol.ReleaseTask, protocol.ReassignTask),
	}
	if req.Do == protocol.ReassignTask {
		req.To = pick(w.Rand, staff...)
	}
	return assignment(req, pick(w.Rand, staff...))
}

func assignment(req protocol.AssignRequest, actor string) *command {
	return &command{
		actor: actor, byStaff: true, what: fmt.Sprintf("%s %s at revision %d", req.Do, req.Task, req.Revision),
		call: func(actor string) (*engine.RunCall, error) { return engine.AssignCall(req, actor) },
	}
}

// answer has staff answer most of their tasks, whoever holds them. Once the faults are healed, a claim is released.
func (w *world) answer(r *record, task string) *command {
	answer := w.complete(r, task)
	switch shown := r.view.Tasks[task]; {
	case shown.Role == "":
	case w.isHealed() && shown.Assignee != "":
		return assignment(protocol.AssignRequest{Run: r.id, Task: task, Revision: shown.Revision, Do: protocol.ReleaseTask}, shown.Assignee)
	case !w.isHealed() && w.chance(0.8):
		answer.actor, answer.byStaff = pick(w.Rand, staff...), true
	}
	return answer
}

func (t *task) followDuty(r *record, e *protocol.Event) {
	switch e.Type {
	case protocol.EventTaskAssigned:
		t.holder = strings.TrimPrefix(e.Detail, "to ")
	case protocol.EventTaskReleased, protocol.EventTaskOpened:
		t.holder = ""
	case protocol.EventTaskDone:
		if t.doneBy = e.Actor; e.Actor == "" && t.resetAt > 0 {
			t.doneBy = r.events[t.resetAt-1].Actor // the reset carried the answer
		}
	}
}

func isDoneByWhoMay(r *record, t *task, e *protocol.Event) {
	if t.Role != "" && e.Actor != "" {
		r.require(t.holder == "" || t.holder == e.Actor, "%s completes %s, which %s holds", e.Actor, t.Name, t.holder)
		r.checkNotBy(t, e.Actor)
	}
}

func isGivenToWhoMay(r *record, t *task, e *protocol.Event) {
	r.require(t.Role != "", "%s is assigned, but has no role", t.Name)
	r.checkNotBy(t, strings.TrimPrefix(e.Detail, "to "))
}

func (r *record) checkNotBy(t *task, person string) {
	for _, ref := range t.NotBy {
		other := r.tasks[ref.Name]
		r.require(other.resetAt > other.passedAt || other.doneBy != person, "%s gets %s, having done %s", person, t.Name, other.Name)
	}
}

// checkInbox compares the lists of staff with the histories, after each commit that should change them.
func (a *audit) checkInbox() {
	var want []string
	for _, r := range a.runs {
		for _, t := range r.ordered {
			if t.isOpen() && t.Role != "" && !t.isList() {
				want = append(want, fmt.Sprint(r.id, " ", t.name, " ", t.holder))
			}
		}
	}
	if slices.Sort(want); slices.Equal(want, a.listed) { // a ticket that is left over is found at the end
		return
	}
	a.listed = want
	got := a.inbox(protocol.Unclaimed, "")
	for _, person := range staff {
		got = append(got, a.inbox(protocol.Mine, person)...)
	}
	slices.Sort(got)
	a.require(slices.Equal(got, want) && slices.Equal(slices.Sorted(slices.Values(a.inbox(protocol.AllTasks, ""))), want),
		"the inbox has %q, and by the histories %q are open", got, want)
}

func (a *audit) inbox(list protocol.InboxList, person string) (tasks []string) {
	for req := (protocol.InboxRequest{List: list, Limit: 3}); ; {
		page, err := a.reader.StaffTasks(protocol.WithActor(context.Background(), person), req)
		if !a.succeeds(err) {
			return nil
		}
		for _, task := range page.Tasks {
			tasks = append(tasks, fmt.Sprint(task.Run, " ", task.Task, " ", task.Assignee))
		}
		if req.After = page.Next; req.After == "" {
			return tasks
		}
	}
}
