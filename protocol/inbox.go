package protocol

import (
	"context"
	"time"
)

// Inbox is the open tasks of staff: those with a role. A person is known by the [Actor] of the context, which over
// HTTP is the name of their token or log-in. An embedded engine and a client both implement it.
type Inbox interface {
	// StaffTasks lists open tasks, the most urgent and then the oldest first.
	StaffTasks(ctx context.Context, req InboxRequest) (*InboxPage, error)
	// Assign changes who holds an open task. While someone does, nobody else can complete it.
	Assign(ctx context.Context, req AssignRequest) (*Run, error)
}

// InboxList is one of the lists of an [Inbox].
type InboxList string

// The lists.
const (
	AllTasks  InboxList = ""
	Unclaimed InboxList = "unclaimed"
	Claimed   InboxList = "claimed" // by anyone
	Mine      InboxList = "mine"
)

// InboxRequest filters the tasks of staff.
type InboxRequest struct {
	Roles []string // all by default
	List  InboxList
	Limit int    // 100 by default
	After string // the Next of the page before
}

// InboxPage is one page of an inbox.
type InboxPage struct {
	Tasks []StaffTask `json:"tasks"`
	Next  string      `json:"next,omitzero" doc:"Pass it as after to get the next page. Absent on the last."`
}

// StaffTask is an open task as an inbox lists it.
type StaffTask struct {
	Run      RunID     `json:"run"`
	Flow     string    `json:"flow"`
	Version  int       `json:"version"`
	Key      string    `json:"key,omitzero"`
	Task     string    `json:"task"`
	Title    string    `json:"title,omitzero"`
	Role     string    `json:"role"`
	Revision int       `json:"revision"`
	Priority int       `json:"priority,omitzero"`
	Assignee string    `json:"assignee,omitzero" doc:"Who holds it."`
	NotBy    []string  `json:"notBy,omitempty" doc:"Who may not do it, having done another task of the run."`
	Since    time.Time `json:"since"`
	Deadline time.Time `json:"deadline,omitzero"`
	Input    JSON      `json:"input,omitzero" doc:"What the task shows, unless that has more than 4 KiB."`
}

// Assignment is a way of changing who holds a task.
type Assignment string

// The assignments.
const (
	ClaimTask    Assignment = "claim"    // take it, unless another holds it
	ReleaseTask  Assignment = "release"  // put it back for anyone of its role
	ReassignTask Assignment = "reassign" // give it to someone
)

// AssignRequest changes who holds a task. Sending it again changes nothing more.
type AssignRequest struct {
	Run      RunID      `json:"-"`
	Task     string     `json:"-"`
	Do       Assignment `json:"-"`
	Revision int        `json:"revision,omitzero" doc:"The task's revision when it was read."`
	To       string     `json:"to,omitzero" doc:"For reassign: who gets it."`
	From     string     `json:"from,omitzero" doc:"Who holds it now, if that is not you."`
}
