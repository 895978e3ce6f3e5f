package portal

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/desk"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/internal/webform"
	"github.com/segno-flow/segno/protocol"
)

const (
	inboxPath    = "/inbox"
	inboxPage    = 50
	inboxRefresh = 3 * time.Second
	factsListed  = 3
)

var inboxView, dutyView = view("inbox"), view("duty")

func (p *portal) inboxRoutes() []pages.Route {
	const task = inboxPath + "/runs/{id}/tasks/{task}"
	routes := []pages.Route{
		{Pattern: "GET " + inboxPath, Access: desk.InboxReaders, Menu: "Inbox", Order: 35, Serve: p.inbox},
		{Pattern: "GET " + task, Access: desk.InboxReaders, Serve: p.onDuty((*duty).page)},
		{Pattern: "POST " + task + "/complete", Access: desk.InboxWorkers, MaxBody: maxPost, Serve: p.onDuty((*duty).complete)},
		{Pattern: "GET " + inboxPath + "/runs/{id}/files/{ref}", Access: desk.InboxReaders, Serve: p.download},
	}
	for _, do := range []protocol.Assignment{protocol.ClaimTask, protocol.ReleaseTask, protocol.ReassignTask} {
		assign := func(d *duty) (*pages.Page, error) { return d.assign(do) }
		routes = append(routes, pages.Route{Pattern: "POST " + task + "/" + string(do), Access: desk.InboxWorkers, Serve: p.onDuty(assign)})
	}
	return routes
}

// inbox is the dot of the list.
type inbox struct {
	List        protocol.InboxList
	Tabs        []tab
	Role        pages.Field
	Rows        []row
	First, Next string
	Done        bool // the viewer has just completed a task
}

type tab struct {
	Title, URL string
	Current    bool
}

type row struct {
	protocol.StaffTask
	aim        aim
	Title, URL string
	Facts      []*webform.Value
	Claim      string // the address, if the viewer may
	IsMine     bool
	IsBarred   bool
}

// ID keeps the row apart from others in a live update.
func (r row) ID() string { return r.aim.ID() }

func (p *portal) inbox(r *pages.Request) (*pages.Page, error) {
	query, who := r.URL.Query(), r.Viewer()
	req := protocol.InboxRequest{List: protocol.InboxList(query.Get("list")), Limit: inboxPage, After: query.Get("after")}
	role := query.Get("role")
	if role != "" {
		req.Roles = []string{role}
	}
	found, err := p.Desk.StaffTasks(r.Context(), req)
	if err != nil {
		return nil, err
	}
	address := func(list protocol.InboxList, after string) string {
		values := url.Values{"list": {string(list)}, "role": {role}, "after": {after}}
		maps.DeleteFunc(values, func(_ string, value []string) bool { return value[0] == "" })
		return (&url.URL{Path: inboxPath, RawQuery: values.Encode()}).String()
	}
	box := &inbox{List: req.List, Done: query.Has("done"), Role: roleFilter(who.StaffRoles, role)}
	for i, list := range []protocol.InboxList{protocol.AllTasks, protocol.Unclaimed, protocol.Mine, protocol.Claimed} {
		box.Tabs = append(box.Tabs, tab{[]string{"All open", "Unclaimed", "Mine", "Claimed"}[i], address(list, ""), list == req.List})
	}
	if req.After != "" {
		box.First = address(req.List, "")
	}
	if found.Next != "" {
		box.Next = address(req.List, found.Next)
	}
	for _, task := range found.Tasks {
		q, err := p.Desk.Question(r.Context(), &protocol.Run{RunSummary: protocol.RunSummary{Flow: task.Flow, Version: task.Version}}, task.Task)
		if err != nil {
			return nil, err
		}
		box.Rows = append(box.Rows, rowOf(task, q, who))
	}
	return &pages.Page{Title: "Inbox", View: inboxView, Data: box, Refresh: inboxRefresh}, nil
}

// roleFilter offers staff their roles, if they have several, and lets others name any.
func roleFilter(roles []string, chosen string) pages.Field {
	filter := pages.Field{Name: "role", Label: "Role", Value: chosen, Placeholder: "Any"}
	if len(roles) == 1 {
		return pages.Field{}
	}
	for _, role := range roles {
		if filter.Options == nil {
			filter.Type, filter.Placeholder, filter.Options = "select", "", []pages.Option{{Label: "All my roles"}}
		}
		filter.Options = append(filter.Options, pages.Option{Value: role})
	}
	return filter
}

func rowOf(task protocol.StaffTask, q desk.Question, who *auth.Identity) row {
	a := aim{task.Run, task.Task, task.Revision}
	r := row{
		StaffTask: task, aim: a, Title: titleOf(task.Task, task.Title), URL: inboxPath + a.path(),
		IsMine: task.Assignee == who.Name, IsBarred: slices.Contains(task.NotBy, who.Name),
	}
	if task.Assignee == "" && !r.IsBarred && who.HasStaffRole(task.Role) {
		r.Claim = a.action(inboxPath, string(protocol.ClaimTask))
	}
	if shows := webform.Describe(task.Input, q.Shown); shows != nil {
		for _, fact := range append(shows.Parts, shows) {
			if fact.Text != "" && !fact.IsFile && len(r.Facts) < factsListed {
				r.Facts = append(r.Facts, fact)
			}
		}
	}
	return r
}
