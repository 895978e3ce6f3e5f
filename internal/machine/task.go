package machine

import (
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// reachTask handles the chain's arrival at a task. Only a non-resettable task can be anything but pending then.
func (t *Turn) reachTask(id flow.NodeID) {
	s := t.edit(id)
	t.setPhase(id, active)
	if s.status == done || s.hasFailed() {
		s.known = t.LastSeq
	}
	if t.Plan.Nodes[id].Async() {
		t.pass(id)
	}
	switch s.status {
	case open:
		t.carryOn(id)
	case done:
		t.record(Event{Type: taskKept, Node: id})
		t.unwaive(id)
		if s.is(unjudged) {
			t.judge(id)
			return
		}
		t.pass(id)
		t.announce(id)
	case failed, timedOut:
		t.fail(id, t.failure(s.error))
	case cancelled, compensated:
		t.rewind(id, onReset)
		fallthrough
	default:
		t.openTask(id)
	}
}

// carryOn does what a task that the chain has come to can do by itself.
func (t *Turn) carryOn(id flow.NodeID) {
	switch s := &t.nodes[id]; {
	case s.status == pending:
		t.openTask(id)
	case s.is(unjudged) && s.status == done:
		t.judge(id)
	case s.status == open && t.isList(id):
		t.workThrough(id)
	}
}

// rewind makes a task pending again. It keeps the idempotency key for as long as the outcome is unknown.
func (t *Turn) rewind(id flow.NodeID, reason Reason) {
	s := t.edit(id)
	if s.is(overruled) && s.isAwaited() { // an upgrade has made it one that runs again without an undoing
		t.endAwait(id)
	}
	fresh := node{
		phase: s.phase, reason: reason, flags: s.flags & (again | resumed | frozen),
		opened: s.opened, known: s.known, revision: s.revision, previous: s.previous, awaits: s.awaits, extra: s.extra,
	}
	if x := s.extra; x != nil {
		t.rewindItems(id, reason)
		startsOver := s.status == compensated && x.round > 0
		if startsOver {
			fresh.previous = Payload{}
		}
		if startsOver || reason != onRetry && reason != toCompensate {
			x.child = 0
		}
		if reason != onRepeat {
			x.round = 0
		}
	}
	if s.status != done && s.status != compensated && !s.is(final) {
		fresh.key = s.key
		if s.mayHaveEffect() {
			fresh.flags |= doubtful
			fresh.input, fresh.sources, fresh.settled = s.input, s.sources, s.settled // for its compensation, should that come first
		}
	}
	*s = fresh
}

func (t *Turn) openTask(id flow.NodeID) {
	switch n := t.spec(id); {
	case t.isList(id):
		t.openList(id)
	case n.Expr == nil && !id.IsItem() && takesInput(n.Task):
		t.openWith(id, nil, t.gatherSources(id))
	default:
		input, failure := t.evaluate(n.Expr, scope{Turn: t, subject: id})
		t.openWith(id, input, failure)
	}
}

// takesInput reports whether a task gets an input even if the flow gives it none.
func takesInput(task *flow.Task) bool { return task.Kind.Queued() || task.Kind == flow.KindSubflow }

// begin marks the start of an execution, and returns a reference to its input.
func (t *Turn) begin(id flow.NodeID, input []byte) Payload {
	s := t.edit(id)
	s.flags &^= waived // an item that waited its turn may have been waived for what it did before
	if s.opened != 0 {
		s.revision++
	}
	if s.extra != nil {
		s.extra.assignee = ""
	}
	stored := t.record(Event{Type: taskOpened, Node: id, Reason: s.reason, Payload: input})
	s.status, s.opened, s.since = open, t.LastSeq, t.Now
	if s.key == 0 {
		s.key = s.opened
	}
	return stored
}

// openWith begins an execution. If its input could not be made, it fails at once.
func (t *Turn) openWith(id flow.NodeID, input []byte, failure *protocol.Failure) {
	s, task := t.edit(id), t.task(id)
	s.input = t.begin(id, input)
	t.open++
	t.countInput(id, int(s.input.Size))
	if task.Timeout > 0 {
		s.deadline = t.Now.Add(task.Timeout)
		t.timers.Push(timer{s.deadline, id})
	}
	switch {
	case s.answer != Payload{} && !s.is(target):
		t.takeOverride(id)
	case failure != nil:
		t.failTask(id, failure)
	case s.is(target) && s.answer != Payload{}:
		t.record(Event{Type: taskDone, Node: id, Detail: "with the output of the reset"})
		t.succeed(id, s.answer.orNull())
	case task.Kind.Queued():
		t.setStage(id, queued, t.Now)
	case task.Kind == flow.KindTimer:
		t.sleep(id, input)
	case task.Kind == flow.KindSignal:
		t.takeEarlySignal(id)
	case task.Kind == flow.KindSubflow:
		t.openChild(id)
	}
}

// settle ends an open execution, as of the latest event.
func (t *Turn) settle(id flow.NodeID, status status) {
	s := t.edit(id)
	if t.isList(id) {
		t.closeList(id)
	} else {
		t.Settled = append(t.Settled, Settlement{id, s.opened, s.since, statusNames[status], s.attempt})
		t.open--
		t.countInput(id, -int(s.input.Size))
	}
	s.status, s.settled, s.since, s.deadline, s.answer = status, t.LastSeq, 0, 0, Payload{}
	if s.known == 0 && status != cancelled {
		s.known = t.LastSeq
	}
	if t.spec(id).Compensator == 0 {
		s.input, s.sources = Payload{}, nil
	}
}

func (t *Turn) succeed(id flow.NodeID, output Payload) {
	if id == t.noticeNode() {
		t.edit(id).output = output // by which a repeat of the result is known
		t.closeNotice(done)
		return
	}
	if !t.node(id).is(overruled) {
		t.setStage(id, idle, 0)
	}
	t.settle(id, done)
	s := t.edit(id)
	s.output, s.previous, s.error = output, Payload{}, Payload{}
	switch {
	case t.isCompensator(id):
		t.compensationDone()
	case t.spec(id).Until != nil && !t.isList(id):
		t.endRound(id)
	default:
		t.accept(id)
	}
}

// accept lets go what waited for a task that is done.
func (t *Turn) accept(id flow.NodeID) {
	if id.IsItem() {
		t.itemDone(id)
		return
	}
	s := t.edit(id)
	if s.extra != nil {
		s.extra.note = Payload{}
	}
	if s.phase == active {
		t.pass(id)
	}
	t.endAgain(id)
	t.announce(id)
}
