package console

import (
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/protocol"
)

const (
	stacksPath   = "/console/stacks"
	stackRefresh = time.Second
)

var stacksView, stackView = view("stacks"), view("stack")

type stackPages struct{ protocol.Coordinator }

// StackRoutes returns the pages that show stacks, and who waits for whom in them.
func StackRoutes(coordinator protocol.Coordinator) []pages.Route {
	p := stackPages{coordinator}
	return []pages.Route{
		{Pattern: "GET " + stacksPath, Access: auth.Readers, Serve: p.list, Menu: "Stacks", Order: 50},
		{Pattern: "GET " + stacksPath + "/{name}", Access: auth.Readers, Serve: p.stack},
	}
}

type stackRow struct {
	protocol.StackSummary
	Tone string
}

type memberRow struct {
	protocol.MemberStatus
	Name, Tone string
}

type stackPage struct {
	stackRow
	Timeout protocol.Duration
	Members []memberRow
	More    int
}

// stackTone colours a stack's status or a member's state. Here, unlike for a run, running is the goal.
func stackTone[T ~string](status T) string {
	switch status {
	case "running":
		return "good"
	case "standby", "blocked", "degraded":
		return "warn"
	case "failed":
		return "bad"
	case "absent", "stopped":
		return "quiet"
	}
	return "busy"
}

func (p stackPages) list(r *pages.Request) (*pages.Page, error) {
	stacks, err := p.Stacks(r.Context())
	rows := make([]stackRow, len(stacks))
	for i, s := range stacks {
		rows[i] = stackRow{s, stackTone(s.Status)}
	}
	return &pages.Page{Title: "Stacks", View: stacksView, Data: rows, Refresh: refresh}, err
}

func (p stackPages) stack(r *pages.Request) (*pages.Page, error) {
	s, err := p.Stack(r.Context(), protocol.StackRequest{Name: r.PathValue("name")})
	if err != nil {
		return nil, err
	}
	page := &stackPage{stackRow: stackRow{s.StackSummary, stackTone(s.Status)}, Timeout: s.Timeout}
	for name, m := range s.Members {
		page.Members = append(page.Members, memberRow{m, name, stackTone(m.State)})
	}
	slices.SortFunc(page.Members, func(a, b memberRow) int { return strings.Compare(a.Name, b.Name) })
	page.Members, page.More = busiest(page.Members, memberRow.concern, func(m memberRow) string { return m.Name })
	return &pages.Page{Title: "Stack " + s.Name, View: stackView, Data: page, Refresh: stackRefresh}, nil
}

// concern ranks those who hold others up above those who wait, and those above the ones that run.
func (m memberRow) concern() int {
	switch {
	case m.Failure != "":
		return 3
	case m.State == protocol.MemberRunning:
		return 0
	case len(m.WaitsFor) > 0:
		return 1
	}
	return 2
}
