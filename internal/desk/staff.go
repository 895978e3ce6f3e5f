package desk

import (
	"context"
	"slices"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/protocol"
)

// Who may read an inbox, and who may act on its tasks.
const (
	InboxReaders = auth.Readers | auth.Staff
	InboxWorkers = auth.Operators | auth.Staff
)

// isFor reports whether a task has been put to a role that someone has.
func isFor(who *auth.Identity, task protocol.Task) bool {
	return task.Role != "" && who.HasStaffRole(task.Role) && (task.Revision > 0 || task.Status != protocol.TaskPending && task.Status != protocol.TaskSkipped)
}

func hasTaskFor(who *auth.Identity, run *protocol.Run) bool {
	for _, task := range run.Tasks {
		if isFor(who, task) {
			return true
		}
	}
	return false
}

// staffView is all that staff see of a run: the tasks of their roles, with what those show while they are open.
func staffView(who *auth.Identity, run *protocol.Run) *protocol.Run {
	view := outline(run)
	view.Key, view.Priority = run.Key, run.Priority
	for name, task := range run.Tasks {
		if isFor(who, task) {
			shown := personsTask(task)
			shown.Output = null
			view.Tasks[name] = shown
		}
	}
	for _, action := range run.Actions {
		if _, theirs := view.Tasks[action.Task]; theirs && action.Do == "complete" {
			view.Actions = append(view.Actions, action)
		}
	}
	return view
}

func (d *Desk) completeAsStaff(ctx context.Context, req protocol.CompleteRequest) (*protocol.Run, error) {
	run, err := d.reach(ctx, req.Run)
	if err != nil {
		return nil, err
	}
	if !isFor(auth.From(ctx), run.Tasks[req.Task]) {
		return d.Service.Complete(ctx, req) // which their other role may allow
	}
	run, err = d.engine.Complete(ctx, req)
	return d.show(ctx, run, err)
}

// StaffTasks implements [protocol.Inbox]. Staff get the tasks of their own roles, and those who read all runs of any.
func (d *Desk) StaffTasks(ctx context.Context, req protocol.InboxRequest) (*protocol.InboxPage, error) {
	who, err := auth.Require(ctx, InboxReaders)
	if err != nil {
		return nil, err
	}
	if len(req.Roles) == 0 && !who.Is(auth.Operators) {
		req.Roles = who.StaffRoles
	}
	if i := slices.IndexFunc(req.Roles, func(role string) bool { return !who.HasStaffRole(role) }); i >= 0 && !who.Is(auth.Readers) {
		return nil, protocol.Errorf(protocol.Forbidden, "%s doesn't have the role %.80q", who.Name, req.Roles[i])
	}
	return d.engine.StaffTasks(ctx, req)
}

// Assign implements [protocol.Inbox].
func (d *Desk) Assign(ctx context.Context, req protocol.AssignRequest) (*protocol.Run, error) {
	who, err := auth.Require(ctx, InboxWorkers)
	if err != nil {
		return nil, err
	}
	run, err := d.reach(ctx, req.Run)
	if err != nil {
		return nil, err
	}
	if !who.Is(auth.Operators) && !isFor(who, run.Tasks[req.Task]) {
		return nil, protocol.Errorf(protocol.Forbidden, "%.100q is not a task for a role of %s", req.Task, who.Name)
	}
	if role := run.Tasks[req.Task].Role; req.Do == protocol.ReassignTask && req.To != "" && role != "" {
		if req.To, err = d.staff.Colleague(ctx, req.To, role); err != nil {
			return nil, err
		}
	}
	run, err = d.engine.Assign(ctx, req)
	return d.show(ctx, run, err)
}
