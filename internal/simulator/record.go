package simulator

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// record is what an outsider can tell of a run. Its ints that end in "At" are sequence numbers of events.
type record struct {
	*audit
	*surveyed
	id       protocol.RunID
	events   []protocol.Event
	view     *protocol.Run
	tasks    map[string]*task
	ordered  []*task // the declared tasks, then the items
	commands []*command
	latest   map[protocol.EventType]int
	byActor  map[string]int // events

	movedAt int                  // by the latest event that is not a notice's, an upgrade or a revocation of links
	untold  []protocol.RunStatus // endings that its completion queue has yet to acknowledge

	cutAt    int // by the latest task that a meanwhile gave up, or that was skipped after it had begun
	erased   bool
	stopped  bool // by its parent's finish, which compensates nothing
	relapsed bool // a step has failed after a resume or retry, and may have lost an output that it had

	compensation compensation // the latest
	undone       compensation // the one before it, for their order
}

// task is a task of a run, as its latest execution left it. A reset shows only in the resetAt of its target.
type task struct {
	duty
	*place
	name     string // with its index, for an item
	status   protocol.TaskStatus
	opened   protocol.Event
	openings int
	outputs  map[int]string // by revision
	failures int
	passedAt int // done or kept
	resetAt  int
	order    *protocol.Event // the retry by which an operator has settled it in advance
	work     *work
	attempt  *attempt // nil until the execution is claimed
	results  []result

	owner    *task           // of an item
	element  string          // that an item is for
	elements []protocol.JSON // of a task with each
	rounds   int             // of until, in a row
	children []*adoption
	early    []protocol.Event // signals that are kept
	signals  map[string]bool  // by id
}

// result is an output of a task.
type result struct {
	at     int
	output string
}

// work is all that is done under one idempotency key.
type work struct {
	key       string // "" until a worker has seen it
	attempts  []*attempt
	output    string
	beganAt   int
	settledAt int

	done, skipped, compensated, waived bool
	overruled                          bool // an operator has settled it
	obsolete                           bool // the item that it was for has left the list
}

// attempt is one claim.
type attempt struct {
	run     *record
	task    *task
	claimed protocol.Event
	token   string
	request string
	begun   bool
	sent    bool             // so it has no lease, and waits for a reply
	result  *protocol.Result // that its worker came to

	promised, lapsed time.Time
	endedAt          int  // by its result or its lease
	recorded, final  bool // its result
}

// compensation is one compensating task at work for one other task, across the operator's retries.
type compensation struct {
	openedAt int
	undoes   string // "" until a worker has seen it
	of       *work  // known once it is done
}

func (a *audit) newRecord(view *protocol.Run) *record {
	r := &record{
		audit: a, surveyed: a.flows[view.Flow], id: view.ID, view: view,
		tasks: map[string]*task{protocol.NoticeTask: newTask(protocol.NoticeTask, noticePlace)}, latest: map[protocol.EventType]int{}, byActor: map[string]int{},
	}
	for _, declared := range r.flow.Tasks {
		r.add(newTask(declared.Name, r.places[declared.Name]))
	}
	return r
}

func newTask(name string, p *place) *task {
	return &task{place: p, name: name, status: protocol.TaskPending, outputs: map[int]string{}, signals: map[string]bool{}}
}

func (r *record) add(t *task) { r.tasks[t.name], r.ordered = t, append(r.ordered, t) }

// task finds a task, or an item, which may be new. It returns nil for any other name.
func (r *record) task(name string) *task {
	if owner, index := protocol.SplitTask(name); index >= 0 && r.tasks[name] == nil {
		item := newTask(name, r.places[owner])
		item.owner = r.tasks[owner]
		r.add(item)
	}
	return r.tasks[name]
}

func (t *task) isOpen() bool { return t.status == protocol.TaskOpen }

// isList reports whether a task has each, and so stands for its items.
func (t *task) isList() bool { return t.Each != nil && t.owner == nil }

func (t *task) isQueued() bool { return t.Kind.Queued() && !t.isList() }

// outputBefore returns a task's latest output before an event.
func (t *task) outputBefore(seq int) string {
	for _, result := range slices.Backward(t.results) {
		if result.at < seq {
			return result.output
		}
	}
	return ""
}

func (t *task) output() string { return t.outputBefore(math.MaxInt) }

func (w *work) mayHaveEffect() bool {
	return w.done && !w.skipped || slices.ContainsFunc(w.attempts, func(a *attempt) bool { return !a.final })
}

func (w *work) isRefused() bool { return len(w.attempts) > 0 && w.attempts[len(w.attempts)-1].final }

func (r *record) previous() protocol.EventType { return r.events[len(r.events)-1].Type }

// keepsKey reports whether an opening goes on with the work before it, whose outcome is unknown.
func (r *record) keepsKey(t *task, e *protocol.Event) bool {
	switch w := t.work; {
	case w == nil || w.done || w.compensated || w.obsolete || w.isRefused() || t.place == noticePlace:
		return false
	case e.Reason == protocol.ReasonCompensate:
		return r.previous() == protocol.EventRunRetried
	default:
		return e.Reason != protocol.ReasonReset || t.nonResettable
	}
}

// isLapse reports whether an event tells of an attempt that ended without a word from its worker.
func isLapse(e *protocol.Event) bool {
	return e.Error == nil && e.Type == protocol.EventAttemptFailed || e.Error != nil && e.Error.Code == protocol.CodeLeaseLapsed
}

// endsAttempt reports whether an event is the result or the lapse of a claim.
func endsAttempt(e *protocol.Event) bool {
	return e.Attempt > 0 && e.Type != protocol.EventTaskClaimed && e.Type != protocol.EventTaskSent
}

func (r *record) apply(e *protocol.Event) {
	if t := r.task(e.Task); t != nil {
		if endsAttempt(e) {
			t.endAttempt(e)
		}
		r.applyTo(t, e)
		t.followDuty(r, e)
	}
	r.events = append(r.events, *e)
	r.followEndings(e)
	if e.Type == protocol.EventRunCancelling || e.Type == protocol.EventRunRetried && e.Actor == "" {
		r.stopped = strings.Contains(e.Detail, "given it up")
	}
	if e.Task != protocol.NoticeTask && e.Type != protocol.EventRunUpgraded {
		if r.latest[e.Type] = e.Seq; e.Type != protocol.EventLinksRevoked {
			r.movedAt = e.Seq
		}
	}
	r.byActor[e.Actor]++
}

func (r *record) applyTo(t *task, e *protocol.Event) {
	if e.Forced && e.Type != protocol.EventRunReset {
		r.overrule(t, e)
		return
	}
	if e.Type == protocol.EventLateResult && t.isOverruled() {
		return
	}
	if output := t.followSignals(e); output != nil || e.Type == protocol.EventTaskDone && t.Kind != flow.KindCustomer {
		t.results = append(t.results, result{e.Seq, string(output)})
	}
	switch e.Type {
	case protocol.EventTaskOpened:
		r.open(t, e)
	case protocol.EventTaskClaimed:
		t.attempt = &attempt{run: r, task: t, claimed: *e}
		t.work.attempts = append(t.work.attempts, t.attempt)
	case protocol.EventTaskSent:
		t.handOff(e)
	case protocol.EventTaskDone:
		t.settle(protocol.TaskDone, e)
		t.work.done, t.passedAt, t.outputs[t.openings-1] = true, e.Seq, string(e.Output)
	case protocol.EventTaskFailed:
		t.settle(protocol.TaskFailed, e)
	case protocol.EventTaskTimedOut:
		t.settle(protocol.TaskTimedOut, e)
	case protocol.EventTaskCancelled:
		if t.settle(protocol.TaskCancelled, e); t.aside {
			r.cutAt = e.Seq
		}
	case protocol.EventChildStarted:
		t.children = append(t.children, &adoption{id: e.Child})
	case protocol.EventTaskKept:
		t.passedAt, t.work.waived = e.Seq, false
		for _, item := range r.itemsOf(t) {
			item.work.waived = item.work.waived && item.work.obsolete
		}
	case protocol.EventTaskCompensated:
		t.status, t.work.compensated = protocol.TaskCompensated, true
		if r.isByItsCompensator(t) {
			r.compensation.of = t.work
		}
	case protocol.EventTaskSkipped:
		if strings.HasPrefix(e.Detail, "it depends on") && t.work != nil {
			r.cutAt = e.Seq
		}
		if spared := r.spared(t, e); spared != nil {
			spared.work.waived = true
			if !spared.work.done {
				spared.work.output = "" // a result that came too late is kept for one undoing only
			}
		}
	case protocol.EventHandlerStarted:
		r.relapsed = r.relapsed || max(r.latest[protocol.EventRunResumed], r.latest[protocol.EventRunRetried]) > 0
	case protocol.EventRunReset:
		t.resetAt = e.Seq
	}
}

func (r *record) open(t *task, e *protocol.Event) {
	if !r.keepsKey(t, e) {
		t.work = &work{beganAt: e.Seq}
	}
	if e.Reason == protocol.ReasonCompensate && r.previous() != protocol.EventRunRetried {
		r.undone, r.compensation = r.compensation, compensation{openedAt: e.Seq}
	}
	r.followRepetition(t, e)
	t.followChildren(e)
	t.status, t.opened, t.attempt, t.failures, t.work.waived = protocol.TaskOpen, *e, nil, 0, false
	t.openings++
}

func (t *task) settle(status protocol.TaskStatus, e *protocol.Event) {
	t.status, t.work.settledAt = status, e.Seq
}

func (t *task) endAttempt(e *protocol.Event) {
	a := t.attempt
	if e.Error != nil && a.endedAt == 0 {
		t.failures++
	}
	if a.endedAt = e.Seq; isLapse(e) {
		a.lapsed = e.Time
	} else {
		a.recorded, a.final = true, e.Error != nil && e.Error.Final
	}
	if t.isOverruled() {
		return
	}
	if t.work.settledAt = e.Seq; !isLapse(e) {
		t.work.output = string(e.Output)
	}
}

// isOverruled reports whether an operator's word stands in place of whatever the task's worker still reports.
func (t *task) isOverruled() bool { return t.status == protocol.TaskDone && t.work.overruled }

// spared returns the task that stays as it is because its compensating task was skipped, or nil.
func (r *record) spared(skipped *task, e *protocol.Event) *task {
	for word := range strings.FieldsSeq(e.Detail) {
		if t := r.tasks[word]; t != nil && t.Compensate != nil && t.Compensate.Name == skipped.Name {
			return t
		}
	}
	return nil
}
