package console

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/protocol"
)

const (
	runsInPage = 50
	// A search for the runs at a task has no index, so each of its pages looks at no more than so many runs.
	runsLookedAt, runsAtOnce = 2000, 100
)

// filter is the form above the list of runs.
type filter struct{ form }

var statuses = []protocol.RunStatus{protocol.Running, protocol.Paused, protocol.Stuck, protocol.Failed, protocol.Compensating, protocol.Completed, protocol.Cancelled}

func flowOptions(flows []protocol.Deployment) (options []pages.Option) {
	for _, flow := range flows {
		options = append(options, pages.Option{Value: flow.Name})
	}
	return options
}

func newFilter(r *pages.Request, flows []protocol.Deployment) *filter {
	byFlow, byStatus := append([]pages.Option{{Label: "Any"}}, flowOptions(flows)...), []pages.Option{{Label: "Any"}}
	for _, status := range statuses {
		byStatus = append(byStatus, pages.Option{Value: string(status), Label: pages.Sentence(string(status))})
	}
	f := &filter{form{Fields: []*pages.Field{
		{Name: "q", Label: "Id or key", Type: "search"},
		{Name: "flow", Label: "Flow", Type: "select", Options: byFlow},
		{Name: "status", Label: "Status", Type: "select", Options: byStatus},
		{Name: "labels", Label: "Labels", Placeholder: "tier=gold"},
		{Name: "since", Label: "Started since", Placeholder: "7d or a date"},
		{Name: "until", Label: "Started before", Placeholder: "1h or a date"},
	}}}
	f.fill(r.URL.Query())
	return f
}

func (f *filter) request() protocol.ListRequest {
	return protocol.ListRequest{
		Labels: f.labels("labels", searchedLabels(f.text("labels"))),
		Flow:   f.text("flow"), Status: protocol.RunStatus(f.text("status")), Key: f.text("q"), Since: f.instant("since"), Until: f.instant("until"),
	}
}

func (f *filter) instant(name string) time.Time {
	var instant cli.Instant
	if text := f.text(name); text != "" {
		if err := instant.UnmarshalText([]byte(text)); err != nil {
			f.fault(name, "write it like 90m, 7d or 2030-01-31 09:00")
		}
	}
	return instant.Time
}

// pairs returns the filter as parameters, followed by more.
func (f *filter) pairs(more ...string) (pairs []string) {
	for _, field := range f.Fields {
		pairs = append(pairs, field.Name, f.text(field.Name))
	}
	return append(pairs, more...)
}

// IsSet reports whether the filter leaves any run out.
func (f *filter) IsSet() bool { return runsURL(f.pairs()...) != runsPath }

type runsPage struct {
	Filter          *filter
	Runs            []protocol.RunSummary
	Task            string // at which all of them are
	Newest, Older   string
	UnderWay, Stuck int
	HasFlows        bool
	Bulk            []button
}

var runsView = view("runs")

func (c console) runs(r *pages.Request) (*pages.Page, error) {
	flows, err := c.Service.Flows(r.Context())
	if err != nil {
		return nil, err
	}
	data := &runsPage{Filter: newFilter(r, flows), Task: r.URL.Query().Get("task"), HasFlows: len(flows) > 0}
	page := &pages.Page{Title: "Runs", View: runsView, Data: data}
	req := data.Filter.request()
	if req.After = r.URL.Query().Get("after"); req.After != "" {
		data.Newest = runsURL(data.Filter.pairs("task", data.Task)...)
	}
	if data.Filter.isSound() {
		if err := data.Filter.refuse(c.findRuns(r.Context(), req, data)); err != nil {
			return nil, err
		}
	}
	if page.Status = data.Filter.status; data.Filter.isSound() && req.After == "" && data.Task == "" {
		page.Refresh = refresh
	}
	data.Bulk = bulkButtons(r.Viewer(), data)
	loads, err := c.Insight.FlowLoads(r.Context(), "")
	for _, load := range loads {
		data.UnderWay, data.Stuck = data.UnderWay+load.Runs, data.Stuck+load.Stuck
	}
	return page, err
}

func (c console) findRuns(ctx context.Context, req protocol.ListRequest, data *runsPage) error {
	if req.Limit = runsInPage; data.Task != "" {
		req.Limit = runsAtOnce
	}
	if err := c.findByID(ctx, req, data); err != nil {
		return err
	}
	for looked := 0; ; {
		found, err := c.Service.Runs(ctx, req)
		if err == nil && data.Task != "" {
			found.Runs, err = c.Insight.RunsAt(ctx, found.Runs, data.Task)
		}
		if err != nil {
			return err
		}
		data.Runs = slices.CompactFunc(append(data.Runs, found.Runs...), func(a, b protocol.RunSummary) bool { return a.ID == b.ID })
		if req.After, looked = found.Next, looked+req.Limit; found.Next == "" {
			return nil
		}
		if len(data.Runs) >= runsInPage || looked >= runsLookedAt {
			data.Older = runsURL(data.Filter.pairs("task", data.Task, "after", found.Next)...)
			return nil
		}
	}
}

// findByID adds the run whose id was searched for, whatever the rest of the filter says.
func (c console) findByID(ctx context.Context, req protocol.ListRequest, data *runsPage) error {
	id, err := protocol.ParseRunID(req.Key)
	if err == nil && req.After == "" {
		var run *protocol.Run
		if run, err = c.Service.Run(ctx, id, 0); err == nil {
			data.Runs = append(data.Runs, run.RunSummary)
		}
	}
	if errors.Is(err, protocol.NotFound) {
		return nil
	}
	return err
}
