package machine

import (
	"cmp"
	"iter"
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// noteAnswer remembers who has answered a task, if anything will ask.
func (t *Turn) noteAnswer(id flow.NodeID) {
	if t.task(id).Role != "" || len(t.spec(id).Bars) > 0 {
		t.editMore(id).doneBy = t.Actor
	}
}

// mayRepeat reports whether the Actor may take a task's answer for their own.
func (t *Turn) mayRepeat(id flow.NodeID) bool {
	return t.task(id).Role == "" || t.node(id).more().doneBy == t.Actor
}

// barring yields the tasks whose doer may not do this one: those of its notBy and, while it is open, those with
// a notBy of it that were done first.
func (r *Run) barring(id flow.NodeID) iter.Seq2[flow.NodeID, string] {
	return func(yield func(flow.NodeID, string) bool) {
		n := r.spec(id)
		for i, other := range slices.Concat(n.NotBy, n.Bars) {
			for part, s := range r.parts(other) {
				counts := i < len(n.NotBy) || r.node(id).status == open && s.status == done && !r.nodes[other].is(cleared)
				if person := s.more().doneBy; person != "" && counts && !yield(part, person) {
					return
				}
			}
		}
	}
}

// parts yields what people answer of a task: its items, or else itself.
func (r *Run) parts(task flow.NodeID) iter.Seq2[flow.NodeID, *node] {
	if r.isList(task) {
		return r.items(task)
	}
	return func(yield func(flow.NodeID, *node) bool) { yield(task, &r.nodes[task]) }
}

func (r *Run) barred(id flow.NodeID) (names []string) {
	for _, person := range r.barring(id) {
		names = append(names, person)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *Run) checkNotBy(id flow.NodeID, person string) error {
	if person == "" && len(r.task(id).NotBy) > 0 {
		return protocol.Errorf(protocol.Forbidden, "%s has notBy, so it must be known who does it: set that with protocol.WithActor", r.name(id))
	}
	for other, doer := range r.barring(id) {
		if doer == person {
			return protocol.Errorf(protocol.Forbidden, "%s did %s, so someone else must do %s", person, r.name(other), r.name(id))
		}
	}
	return nil
}

// checkPerson judges whether someone may answer a task.
func (r *Run) checkPerson(id flow.NodeID, person string) error {
	if holder := r.assignee(id); holder != "" && holder != person {
		return conflict("can't complete %s: %s holds it", r.name(id), holder)
	}
	return r.checkNotBy(id, person)
}

func (r *Run) assignee(id flow.NodeID) string {
	if s := r.node(id); s.status == open {
		return s.more().assignee
	}
	return ""
}

// Assign changes who holds an open task of staff.
func (t *Turn) Assign(req protocol.AssignRequest) error {
	id, err := t.find(req.Task)
	if err == nil {
		err = t.requireItem(string(req.Do), id)
	}
	if err != nil {
		return err
	}
	switch {
	case t.task(id).Role == "":
		return conflict("can't %s %s: it has no role, so it is not for staff", req.Do, req.Task)
	case t.node(id).status != open:
		return conflict("can't %s %s: it is %s, not open", req.Do, req.Task, t.shownStatus(id))
	}
	if err := t.checkRevision(id, req.Revision); err != nil {
		return err
	}
	holder, to := t.assignee(id), req.To
	if req.Do == protocol.ClaimTask {
		to = t.Actor
	}
	switch {
	case holder == to:
		return nil
	case holder != "" && holder != cmp.Or(req.From, t.Actor):
		return conflict("can't %s %s: %s holds it", req.Do, req.Task, holder)
	case to == "":
		t.record(Event{Type: taskReleased, Node: id, Actor: t.Actor, Detail: "from " + holder})
	default:
		if err := t.checkNotBy(id, to); err != nil {
			return err
		}
		t.record(Event{Type: taskAssigned, Node: id, Actor: t.Actor, Detail: "to " + to})
	}
	t.editMore(id).assignee = to
	return nil
}

// Duty is an open task of staff, as far as an inbox orders and selects it.
type Duty struct {
	Node           flow.NodeID
	Role, Assignee string
	Since          Time
}

// Duties lists the open tasks of staff, by node.
func (r *Run) Duties() (duties []Duty) {
	for id := flow.NodeID(0); r.Plan.HasStaff && r.open > 0 && id < r.noticeNode(); id++ {
		if r.nodes[id].status != open || r.task(id).Role == "" {
			continue
		}
		parts := r.openOnes(id)
		duties = slices.Grow(duties, len(parts))
		for _, part := range parts {
			duties = append(duties, Duty{part, r.task(id).Role, r.assignee(part), r.node(part).since})
		}
	}
	slices.SortFunc(duties, func(a, b Duty) int { return int(a.Node - b.Node) }) // items come after all tasks
	return duties
}

// MovesDuties reports whether an event may come with a change to the [Run.Duties].
func (r *Run) MovesDuties(e *Event) bool {
	return r.Plan.HasStaff && (e.Node == 0 || r.task(e.Node) != nil && r.task(e.Node).Role != "")
}

// listedInput is the most bytes of an input that an inbox lists.
const listedInput = 4 << 10

// StaffTask shows a duty. It reports false unless the node is an open task of staff.
func (r *Run) StaffTask(id flow.NodeID) (protocol.StaffTask, bool) {
	if !r.has(id) || r.node(id).status != open || r.task(id).Role == "" {
		return protocol.StaffTask{}, false
	}
	s, task := r.node(id), r.task(id)
	view := protocol.StaffTask{
		Run: r.ID, Flow: r.Plan.Flow.Name, Version: r.Version, Key: r.Key, Task: r.name(id), Title: task.Title, Role: task.Role, Revision: int(s.revision),
		Priority: int(r.Priority), Assignee: r.assignee(id), NotBy: r.barred(id), Since: s.since.Clock(), Deadline: s.deadline.Clock(),
	}
	if s.input.Size <= listedInput {
		view.Input = r.read(s.input)
	}
	return view, true
}
