package machine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// namesShown is how many tasks a message names before it says "and others".
const namesShown = 4

// waits says in words what tasks wait for.
type waits struct {
	*Run
	found map[flow.NodeID][]flow.NodeID // by waiting node: the tasks that it waits for
}

func newWaits(r *Run) *waits { return &waits{Run: r} }

// of completes the sentence "the task waits for ...", or returns "" if it doesn't wait.
func (w *waits) of(id flow.NodeID) string {
	switch s := w.node(id); {
	case w.Ended != 0:
		return ""
	case s.status == open:
		return w.ofOpen(id)
	case s.is(overruled) && len(w.frozen) == 0 && w.open > 0:
		return ""
	case s.stage == leased:
		return "its worker's result or the end of its lease, before it is undone"
	case s.stage == away:
		return fmt.Sprintf("its child run %s to be undone", s.extra.child)
	case s.is(owed) && !w.needsCompensator(id) && s.more().owes != 0:
		return fmt.Sprintf("its child run %s to be undone", s.extra.owes)
	case s.is(owed) && w.spec(id).Compensator == 0:
		return "the undoing to end"
	case s.is(owed):
		return "its compensation by " + w.name(w.spec(id).Compensator)
	case id.IsItem():
		return w.ofItem(id)
	case w.undoing != 0 && id == w.compensator() && s.hasFailed():
		return "an operator to retry or skip it"
	case s.status != pending && !s.is(cleared), s.phase == skipped, s.phase == dropped:
		return ""
	case id > w.Plan.End:
		return "a task that it has to undo"
	case w.ending != goesOn:
		return "the run to end"
	default:
		return w.ofPending(id)
	}
}

func (w *waits) ofItem(id flow.NodeID) string {
	switch task := w.Plan.Owner(id); {
	case w.shownStatus(id) != protocol.TaskPending:
		return ""
	case w.nodes[task].status == open:
		return "its turn among the items"
	default:
		return w.name(task) + " to open"
	}
}

func (w *waits) ofOpen(id flow.NodeID) string {
	s, task := w.node(id), w.task(id)
	switch {
	case w.holds(id):
		return w.holder(id) + " to run again"
	case w.isList(id) && len(w.progress(id).active) == 0:
		return w.ofPending(id)
	case w.isList(id):
		return fmt.Sprintf("%d of its %d items", w.itemCount(id)-w.progress(id).done, w.itemCount(id))
	case task.Kind == flow.KindTimer:
		return "the time " + s.due.Clock().Format(time.RFC3339)
	case task.Kind == flow.KindSignal:
		return "its signal"
	case s.stage == away:
		return fmt.Sprintf("its child run %s", s.extra.child)
	case task.Kind == flow.KindSubflow:
		return "its child run to start"
	case task.Role != "":
		return "a member of staff with the role " + task.Role
	case task.Kind == flow.KindCustomer:
		return "the customer"
	case s.stage == backingOff && w.paused != 0:
		return pauseEnd
	case s.stage == backingOff:
		return fmt.Sprintf("attempt %d, at %s", s.attempt+1, s.due.Clock().Format(time.RFC3339))
	case s.stage == sent && task.Call != nil:
		return "a callback from the service " + task.Call.Service
	case s.stage == sent:
		return "a reply to its message on " + task.Publish
	case task.Publish != "":
		return "the broker to take its message"
	case task.Call != nil:
		return "the service " + task.Call.Service
	case s.stage == leased:
		return "the worker that holds it"
	default:
		return "a worker on the queue " + w.Queue(id)
	}
}

func (w *waits) ofPending(id flow.NodeID) string {
	if w.isHeldUp(id) {
		return w.name(w.heldUpBy(id)) + " to run again"
	}
	if tasks := w.tasksBefore(id); len(tasks) > 0 {
		if len(tasks) > namesShown {
			return strings.Join(w.names(tasks[:namesShown]), ", ") + " and others"
		}
		return list(w.names(tasks))
	}
	switch {
	case w.undoing != 0:
		return w.name(w.undoing) + " to be undone"
	case len(w.owed) > 0:
		return w.name(w.owed[0]) + " to be undone"
	case w.awaited > 0:
		return w.name(w.firstAwaited()) + " to be undone"
	case w.paused != 0:
		return pauseEnd
	default:
		return "the steps before it"
	}
}

// firstAwaited returns a task that was taken back while a worker or a child had it.
func (w *waits) firstAwaited() flow.NodeID {
	for id, s := range w.all() {
		if s.isAwaited() {
			return id
		}
	}
	return 0
}

// tasksBefore finds the nearest tasks that keep the chain from a node: one more than are shown, at most.
func (w *waits) tasksBefore(id flow.NodeID) []flow.NodeID {
	if tasks, known := w.found[id]; known {
		return tasks
	}
	n := &w.Plan.Nodes[id]
	if n.Op == flow.OpCatch && w.nodes[id].phase == active {
		return nil // its handler waits for the undoing alone
	}
	var tasks []flow.NodeID
	add := func(ids ...flow.NodeID) {
		for _, id := range ids {
			if len(tasks) <= namesShown && !slices.Contains(tasks, id) {
				tasks = append(tasks, id)
			}
		}
	}
	before := n.After
	if n.Op == flow.OpMerge && n.Step.IsGuard() && w.nodes[before[0]].phase != dropped {
		before = before[:1] // not its handler, as long as the step hasn't failed
	}
	for _, prev := range before {
		if phase := w.nodes[prev].phase; phase == waiting || phase == active {
			add(w.blame(prev)...)
		}
	}
	for _, dep := range n.DependsOn {
		if !w.hasSettled(dep) {
			add(w.blame(dep)...)
		}
	}
	if s := &w.nodes[id]; len(tasks) == 0 && w.awaitsOutput(s) {
		add(s.awaits)
	}
	if n.Op != flow.OpTask || w.nodes[id].status == done {
		if w.found == nil {
			w.found = map[flow.NodeID][]flow.NodeID{}
		}
		w.found[id] = tasks
	}
	return tasks
}

// blame names the tasks to wait for in place of a node that has not passed or settled.
func (w *waits) blame(id flow.NodeID) []flow.NodeID {
	s := &w.nodes[id]
	if s.phase == dropped {
		return w.blame(w.Plan.Nodes[w.Plan.Nodes[w.droppedBy(id)].Catch].Last)
	}
	if w.task(id) != nil && (!s.isDone() || s.is(cleared)) {
		return []flow.NodeID{id}
	}
	tasks := w.tasksBefore(id)
	if len(tasks) == 0 && w.isHeldUp(id) {
		return []flow.NodeID{w.heldUpBy(id)}
	}
	return tasks
}

func (r *Run) names(ids []flow.NodeID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = r.name(id)
	}
	return names
}

// list joins words as a sentence does: "a, b and c".
func list(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
