package render

import (
	"strconv"

	"github.com/segno-flow/segno/protocol"
)

// Inbox shows a table of the tasks of staff.
func Inbox(tasks []protocol.StaffTask) string {
	rows := table{{"RUN", "FLOW", "TASK", "REVISION", "ROLE", "HELD BY", "SINCE", "DUE", "SHOWS"}}
	for _, task := range tasks {
		rows.add(task.Run.String(), task.Flow, task.Task, strconv.Itoa(task.Revision), task.Role, task.Assignee,
			clock(task.Since), clock(task.Deadline), shorten(compact(task.Input)))
	}
	return rows.String()
}

// Holder says who holds a task of staff.
func Holder(name string, task protocol.Task) string {
	if task.Assignee == "" {
		return Line(name+" is open to anyone with the role "+task.Role) + "\n"
	}
	return Line(task.Assignee+" holds "+name) + "\n"
}
