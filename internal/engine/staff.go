package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// The open tasks of staff are indexed as tickets, in lists that no worker can ask for and that are never in memory.
// A task is in its role's list of the unclaimed, or else in that of the claimed and in that of its holder.
const (
	staffLists   = protocol.ReservedPrefix + "staff/"
	unclaimedOf  = staffLists + "unclaimed/"
	claimedOf    = staffLists + "claimed/"
	heldBy       = staffLists + "held/"
	placeFormat  = "%d.%d.%d.%d"
	maxInboxRole = 256 // roles in one request
)

func isStaffList(queue string) bool { return strings.HasPrefix(queue, staffLists) }

// backlogs counts the tickets of the named queues, or of all, without the cost of counting the lists of staff.
func (r *Reader) backlogs(ctx context.Context, queues []string) (_ []store.Backlog, err error) {
	if len(queues) == 0 {
		queues, err = r.store.Queues(ctx)
	}
	if queues = slices.DeleteFunc(slices.Clone(queues), isStaffList); err != nil || len(queues) == 0 {
		return nil, err
	}
	return r.store.Backlogs(ctx, queues)
}

// staffTickets returns the tickets of some duties of a run, but for those that are also among others.
func staffTickets(run *machine.Run, duties, others []machine.Duty) (tickets []store.Ticket) {
	for _, duty := range duties {
		for len(others) > 0 && others[0].Node < duty.Node {
			others = others[1:]
		}
		if len(others) > 0 && others[0] == duty {
			continue
		}
		place := store.Place{Rank: -run.Priority, Node: int32(duty.Node), Due: int64(duty.Since), Run: run.ID}
		if duty.Assignee == "" {
			tickets = append(tickets, store.Ticket{Queue: unclaimedOf + duty.Role, Place: place})
		} else {
			tickets = append(tickets, store.Ticket{Queue: claimedOf + duty.Role, Place: place}, store.Ticket{Queue: heldBy + duty.Assignee, Place: place})
		}
	}
	return tickets
}

// duties is a run's part in the lists of staff.
type duties struct {
	stored []machine.Duty
	moved  bool // since then, perhaps
}

// addDuties brings the lists of staff up to date in the commit that changes a run.
func (c *Core) addDuties(run *liveRun) {
	if !run.duties.moved {
		return
	}
	now, changes := run.Duties(), map[store.Ticket]int{}
	added := staffTickets(run.Run, now, run.duties.stored)
	for _, ticket := range added {
		changes[ticket]++
	}
	for _, ticket := range staffTickets(run.Run, run.duties.stored, now) {
		if changes[ticket]--; changes[ticket] < 0 {
			c.batch.Dequeued = append(c.batch.Dequeued, ticket)
		}
	}
	for _, ticket := range added {
		if changes[ticket] > 0 {
			c.batch.Enqueued = append(c.batch.Enqueued, ticket)
		}
	}
	run.duties = duties{stored: now}
}

// AssignCall changes who holds a task of staff.
func AssignCall(req protocol.AssignRequest, actor string) (*RunCall, error) {
	req.To, req.From = strings.TrimSpace(req.To), strings.TrimSpace(req.From)
	switch {
	case req.Do != protocol.ClaimTask && req.Do != protocol.ReleaseTask && req.Do != protocol.ReassignTask:
		return nil, invalid("%.40q is not something to do with a task: claim, release or reassign it", req.Do)
	case req.Do == protocol.ClaimTask && actor == "":
		return nil, invalid("a claim needs a person's name: set it with protocol.WithActor")
	case req.Do == protocol.ReassignTask && req.To == "":
		return nil, invalid("to is missing: name who gets the task")
	case req.Do != protocol.ReassignTask && req.To != "":
		return nil, invalid("%s takes no to: reassign gives a task to someone else", req.Do)
	}
	r := commandCall(req.Run, actor, func(t *machine.Turn) error { return t.Assign(req) })
	return r, cmp.Or(checkName("to", req.To), checkName("from", req.From), checkName("your name", actor))
}

// Assign implements [protocol.Inbox].
func (e *Engine) Assign(ctx context.Context, req protocol.AssignRequest) (*protocol.Run, error) {
	call, err := AssignCall(req, protocol.Actor(ctx))
	if err != nil {
		return nil, err
	}
	return e.command(ctx, call, 0)
}

// StaffTasks implements [protocol.Inbox]. It reads a page of each list that it needs, and the runs of one page.
func (r *Reader) StaffTasks(ctx context.Context, req protocol.InboxRequest) (*protocol.InboxPage, error) {
	after, limit := store.Front, cmp.Or(req.Limit, defaultRunPage)
	if req.After != "" {
		if _, err := fmt.Sscanf(req.After+"\n", placeFormat+"\n", &after.Rank, &after.Due, (*int64)(&after.Run), &after.Node); err != nil {
			return nil, invalid("after is %.40q, which is not the next of a page", req.After)
		}
	}
	lists, err := r.staffLists(ctx, req)
	if err != nil {
		return nil, refusal(err)
	}
	var places []store.Place
	for _, list := range lists {
		some, err := r.store.Tickets(ctx, store.AllShards(), list, after, limit+1)
		if err != nil {
			return nil, refusal(err)
		}
		places = append(places, some...)
	}
	slices.SortFunc(places, store.Place.Compare)
	page := &protocol.InboxPage{}
	if places = slices.Compact(places); len(places) > limit { // a task that is claimed meanwhile is in two lists
		last := places[limit-1]
		places, page.Next = places[:limit], fmt.Sprintf(placeFormat, last.Rank, last.Due, int64(last.Run), last.Node)
	}
	page.Tasks, err = r.staffTasksAt(ctx, places, req)
	return page, refusal(err)
}

func (r *Reader) staffLists(ctx context.Context, req protocol.InboxRequest) ([]string, error) {
	prefixes, known := map[protocol.InboxList][]string{
		protocol.AllTasks: {unclaimedOf, claimedOf}, protocol.Unclaimed: {unclaimedOf}, protocol.Claimed: {claimedOf}, protocol.Mine: nil,
	}[req.List]
	err := cmp.Or(checkLimit(req.Limit), checkRange("the number of roles", len(req.Roles), 0, maxInboxRole))
	var lists []string
	for _, role := range req.Roles {
		err = cmp.Or(err, checkName("role", role))
		for _, prefix := range prefixes {
			lists = append(lists, prefix+role)
		}
	}
	switch {
	case !known:
		return nil, invalid("list is %.40q, but must be unclaimed, claimed or mine", req.List)
	case req.List == protocol.Mine:
		return []string{heldBy + protocol.Actor(ctx)}, err
	case err != nil || len(lists) > 0:
		return lists, err
	}
	lists, err = r.store.Queues(ctx)
	return slices.DeleteFunc(lists, func(list string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(list, prefix) })
	}), err
}

// staffTasksAt leaves out a task that has left the list since its ticket was read.
func (r *Reader) staffTasksAt(ctx context.Context, places []store.Place, req protocol.InboxRequest) ([]protocol.StaffTask, error) {
	ids := make([]protocol.RunID, len(places))
	for i, place := range places {
		ids[i] = place.Run
	}
	slices.Sort(ids)
	runs, err := r.read(ctx, slices.Compact(ids), nextPayloads, func(protocol.RunID, error) {})
	if err != nil {
		return nil, err
	}
	byID, tasks := map[protocol.RunID]*liveRun{}, []protocol.StaffTask{}
	for _, run := range runs {
		byID[run.ID] = run
	}
	for _, place := range places {
		if run := byID[place.Run]; run != nil {
			if task, open := run.StaffTask(flow.NodeID(place.Node)); open && belongs(task, req, protocol.Actor(ctx)) {
				tasks = append(tasks, task)
			}
		}
	}
	return tasks, nil
}

func belongs(task protocol.StaffTask, req protocol.InboxRequest, actor string) bool {
	inList := map[protocol.InboxList]bool{
		protocol.AllTasks: true, protocol.Unclaimed: task.Assignee == "", protocol.Claimed: task.Assignee != "", protocol.Mine: task.Assignee == actor,
	}
	return inList[req.List] && (len(req.Roles) == 0 || slices.Contains(req.Roles, task.Role))
}

// Holds reports whether a token is that of an attempt at a task of the run, which is still waited for. A claim is
// committed before its token is handed out, so any node can tell.
func (e *Engine) Holds(ctx context.Context, id protocol.RunID, token string) (bool, error) {
	mac := e.core.signer.take()
	a, genuine := mac.verify(token)
	e.core.signer.giveBack(mac)
	if !genuine || a.run != id {
		return false, nil
	}
	runs, err := e.read(ctx, []protocol.RunID{id}, appetite{}, func(protocol.RunID, error) {})
	return len(runs) == 1 && runs[0].Awaits(machine.Attempt{Node: a.node, Claim: a.claim}), refusal(err)
}
