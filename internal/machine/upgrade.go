package machine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/segno-flow/segno/flow"
)

// An upgrade makes a copy of a run for another version of its flow, so that a refusal leaves the run as it was.
// Tasks keep their state by name, and retrace.go finds where that puts the chain.

// era is a version that a run has left. Its events, up to the last, have that version's node numbers.
type era struct {
	version int
	last    Seq
}

// VersionAt reads a run's stored head, and returns a function that gives the version of each of its events.
func VersionAt(head []byte, present int) func(Seq) int {
	var h header
	h.headerFields(&codec{data: head, reading: true})
	return func(seq Seq) int {
		if i := slices.IndexFunc(h.eras, func(e era) bool { return seq <= e.last }); i >= 0 {
			return h.eras[i].version
		}
		return present
	}
}

// NodeOf returns the node that an attempt is at now, or 0. Its own number may be from before an upgrade.
func (r *Run) NodeOf(a Attempt) flow.NodeID {
	if len(r.eras) == 0 || a.Claim > r.eras[len(r.eras)-1].last {
		return a.Node
	}
	for id, s := range r.all() {
		if s.claim == a.Claim {
			return id
		}
	}
	return 0
}

// attemptAt is the reverse of NodeOf, for an attempt that a worker holds.
func (r *Run) attemptAt(id flow.NodeID) Attempt {
	s := r.node(id)
	if token := s.more().token; token.Claim == s.claim {
		return token
	}
	return Attempt{id, s.claim}
}

// HasMoved reports whether a ticket is from before an upgrade that has given its number to a task of another queue.
func (r *Run) HasMoved(id flow.NodeID, queue string) bool {
	return len(r.eras) > 0 && r.has(id) && r.node(id).stage == queued && r.Queue(id) != queue
}

// Upgrade is a run as it would be in another version.
type Upgrade struct {
	*Run
	old      *Run
	skip     []string
	bypassed []flow.NodeID
}

// Upgraded returns the run in another version, or says why it can't move. New tasks that the run is already past
// stop it, unless skip names them.
func (r *Run) Upgraded(plan *flow.Plan, version int, skip []string) (*Upgrade, error) {
	u := &Upgrade{Run: &Run{Identity: r.Identity, Journal: r.Journal, header: r.header}, old: r, skip: skip}
	u.Plan, u.Version, u.eras = plan, version, append(slices.Clone(r.eras), era{r.Version, r.LastSeq})
	u.makeNodes()
	for _, step := range []func() string{r.unsteady, u.carryTasks, u.retrace} {
		if why := step(); why != "" {
			return nil, conflict("run %s can't move to version %d: %s", r.ID, version, why)
		}
	}
	return u, nil
}

// unsteady says why a run can move to no version at present.
func (r *Run) unsteady() string {
	if r.ending == completes || r.Ended != 0 && (r.ending != fails || r.aborted()) {
		return "it is " + string(r.Status()) + ", and will not go on"
	}
	for id := range r.noticeNode() {
		switch s := &r.nodes[id]; {
		case s.is(again):
			return r.name(id) + " is running again; try when it is done"
		case s.is(cleared), s.is(frozen) && r.task(id) == nil:
			return "it is undoing a step; try when that is done"
		}
	}
	return ""
}

// newID returns the number that a task or an item of the old version has in the new, or 0.
func (u *Upgrade) newID(old flow.NodeID) flow.NodeID {
	if old == 0 || u.old.task(old) == nil {
		return 0
	} else if old == u.old.noticeNode() {
		return u.noticeNode()
	}
	id, _ := u.find(u.old.name(old))
	return id
}

// hasBegun reports whether a task's state means anything to the rest of the run.
func (r *Run) hasBegun(id flow.NodeID) bool {
	s := r.node(id)
	return s.phase == active || s.phase == passed || s.status != pending || r.hasEffect(id)
}

func (u *Upgrade) carryTasks() string {
	u.nodes[0] = u.old.nodes[0]
	for old, was := range u.old.all() {
		if u.old.task(old) == nil || old.IsItem() && was.opened == 0 {
			continue
		}
		id := u.newID(old)
		if why := u.misfit(old, id); why != "" {
			return why
		} else if id == 0 {
			continue
		}
		s := u.edit(id)
		*s = *was
		s.phase, s.awaits, s.sources = waiting, u.newID(was.awaits), nil
		if was.stage == leased {
			s.extra = new(was.more())
			s.extra.token = u.old.attemptAt(old)
		}
		for _, source := range was.sources {
			if task := u.newID(source.task); task != 0 {
				source.task = task
				s.sources = append(s.sources, source)
			} else if u.keepsInput(old, id) {
				return fmt.Sprintf("it lacks %s, whose output is in the input of %s", u.old.name(source.task), u.name(id))
			}
		}
	}
	u.undoing, u.cause = u.newID(u.old.undoing), u.newID(u.old.cause)
	return ""
}

// keepsInput reports whether a task's input will be asked for again, by an attempt or by its compensation.
func (u *Upgrade) keepsInput(old, id flow.NodeID) bool {
	was, undoneBy := u.old.node(old), u.spec(id).Compensator
	return was.status == open || undoneBy != 0 && u.spec(undoneBy).Expr == nil && was.mayHaveEffect() && !was.is(waived)
}

// misfit says why a task can't become the one of its name in the new version, which is 0 if there is none.
func (u *Upgrade) misfit(old, id flow.NodeID) string {
	r := u.old
	was, name := r.node(old), r.name(old)
	signals := len(was.more().early) > 0
	switch {
	case old == r.noticeNode(), !r.hasBegun(old) && !signals:
		return ""
	case id == 0 && signals:
		return "it lacks " + name + ", for which the run keeps a signal"
	case id == 0 && (was.status == open || was.isAwaited() || was.is(unjudged) || old == r.cause):
		return fmt.Sprintf("it lacks %s, which is %s", name, r.shownStatus(old))
	case id == 0 && (r.hasEffect(old) || was.is(owed|frozen)):
		return "it lacks " + name + ", which the run may yet have to undo"
	case id == 0:
		return ""
	}
	before, now := r.spec(old), u.spec(id)
	switch {
	case before.Task.Kind != now.Task.Kind:
		return fmt.Sprintf("%s has begun as a %s task, and is a %s task there", name, before.Task.Kind, now.Task.Kind)
	case r.isList(old) != u.isList(id), r.isCompensator(old) != u.isCompensator(id), was.is(unjudged) && now.Until == nil:
		return name + " has begun, and there it differs in each, in until or in being a compensation"
	case slices.ContainsFunc(was.more().early, func(e earlySignal) bool { return u.checkOldAnswer(e.output, id) != nil }):
		return "a signal that is kept for " + name + " does not fit its form there"
	case was.is(owed) && r.name(before.Compensator) != u.name(now.Compensator):
		return fmt.Sprintf("%s is being undone by %s, which is not its compensation there", name, r.name(before.Compensator))
	case r.isList(old):
		return ""
	case u.keepsInput(old, id) && was.status != open && before.Compensator == 0:
		return fmt.Sprintf("the input of %s was not kept, so its new compensation %s needs an input of its own", name, u.name(now.Compensator))
	case u.keepsInput(old, id) && (before.Expr == nil) != (now.Expr == nil) && now.Task.Kind != flow.KindCustomer:
		return fmt.Sprintf("%s is %s, and has its own input in only one of the versions", name, r.shownStatus(old))
	case was.status == done && len(now.Bars) > 0 && was.more().doneBy == "":
		return "who did " + name + " was not kept, and notBy asks for it there"
	case was.status == done && !was.is(bypassed):
		if err := u.checkOldAnswer(was.output, id); err != nil {
			return fmt.Sprintf("the answer to %s does not fit its form there: %v", name, err)
		}
	}
	return ""
}

func (u *Upgrade) checkOldAnswer(answer Payload, id flow.NodeID) error {
	if form := u.task(id).Form; form != nil {
		return form.Validate(u.old.read(answer))
	}
	return nil
}

// LeaveQueues takes out of the queues, by their old numbers, the tasks of a run that is about to be replaced by its
// upgrade.
func (t *Turn) LeaveQueues() { t.tellQueued(Dequeue) }

func (t *Turn) tellQueued(kind EffectKind) {
	for id, s := range t.all() {
		if s.stage == queued {
			t.Effects = append(t.Effects, Effect{Kind: kind, Node: id, Due: s.due})
		}
	}
}

// Arrive is the first command to an upgrade, which must be the Turn's run.
func (t *Turn) Arrive(u *Upgrade) {
	t.rewriteParts(u.old)
	t.record(Event{Type: runUpgraded, Actor: t.Actor, Detail: fmt.Sprintf("from version %d to %d", u.old.Version, t.Version)})
	for _, id := range u.bypassed {
		t.record(Event{Type: taskSkipped, Node: id, Actor: t.Actor, Detail: "the run was past it when it was upgraded"})
		s := t.edit(id)
		s.opened, s.settled, s.known = t.LastSeq, t.LastSeq, t.LastSeq
	}
	for id, s := range t.all() {
		if s.status != open || t.isList(id) {
			continue
		}
		if timeout := t.task(id).Timeout; timeout == 0 {
			s.deadline = 0
		} else if s.deadline == 0 {
			s.deadline = t.Now.Add(timeout)
		}
	}
	t.rebuildIndex()
	t.tellQueued(Enqueue)
	t.relabel(0)
	if t.ending == goesOn {
		for id := range t.Plan.End + 1 {
			t.wake(id)
		}
		t.advance()
	} else if mayBeStopped := t.kin.parent != 0 && t.ending == isCancelled && !t.kin.recalled; t.Ended == 0 && !mayBeStopped {
		t.undoAll() // the new version may have compensations that the old one lacked
	}
}

// rewriteParts marks all parts as changed. Those that only the old version had are then written empty.
func (r *Run) rewriteParts(old *Run) {
	if r.changed == nil {
		r.changed = map[int]bool{}
	}
	maps.Copy(r.changed, old.changed)
	for part := 1; part*PartSize < max(len(r.nodes), len(old.nodes)); part++ {
		r.changed[part] = true
	}
	for part := range old.pages {
		r.changed[part] = true
	}
}
