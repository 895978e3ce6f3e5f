package console

import (
	"cmp"
	"html/template"
	"slices"
	"strconv"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/family"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

const (
	tasksInPage = 100
	mostWaits   = 8   // that a run's page lists
	mostDrawn   = 300 // tasks in a diagram
)

type runPage struct {
	*protocol.Run
	Buttons []button
	Diagram template.HTML
	Waits   []wait
	More    int                   // open tasks beyond Waits
	Halted  []protocol.RunSummary // children that wait for an operator
	Newer   int                   // the latest version of the flow, if the run needs repair and is behind it
	Chosen  *taskPanel
	Tab     string
	Tabs    []link

	Timeline *timeline
	Events   []eventRow
	Rows     []taskRow
	ItemsOf  string // the task whose items the rows are
	Data     []*payload
	Earlier  string
	Later    string

	plan   *flow.Plan
	chosen string
}

// taskRow is a task with its name.
type taskRow struct {
	protocol.Task
	Name, URL string
}

var runView = view("run")

var runTabs = []string{"timeline", "tasks", "history", "data"}

// url returns the page's own address with some parameters changed.
func (p *runPage) url(pairs ...string) string {
	kept := []string{"tab", p.Tab, "task", p.chosen}
	for pair := range slices.Chunk(pairs, 2) {
		if i := slices.Index([]string{"tab", "task"}, pair[0]); i >= 0 {
			kept[2*i+1] = pair[1]
		}
	}
	return runURL(p.ID, append(kept, pairs...)...)
}

// TaskURL returns the address of the page with a task's details.
func (p *runPage) TaskURL(task string) string { return p.url("task", task) + "#task" }

// Has reports whether a name in the history is that of one of the run's present tasks, or of an item of one.
func (p *runPage) Has(name string) bool {
	task, _ := protocol.SplitTask(name)
	return p.Tasks[task].Kind != ""
}

func (p *runPage) row(name string) taskRow { return taskRow{p.Tasks[name], name, p.TaskURL(name)} }

func (c console) readRun(r *pages.Request) (*protocol.Run, error) {
	id, err := protocol.ParseRunID(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return c.Service.Run(r.Context(), id, 0)
}

func (c console) run(r *pages.Request) (*pages.Page, error) {
	run, err := c.readRun(r)
	if err != nil {
		return nil, err
	}
	p := &runPage{Run: run, chosen: r.URL.Query().Get("task"), Tab: runTabs[max(slices.Index(runTabs, r.URL.Query().Get("tab")), 0)]}
	if p.plan, err = c.Insight.Plan(r.Context(), run.Flow, run.Version); err != nil {
		return nil, err
	}
	p.Buttons, p.Diagram = runButtons(r.Viewer(), run), diagramOf(p.plan, p.mark)
	p.Halted = family.Halted(r.Context(), c.Service, run)
	p.Newer = cli.NewerVersion(r.Context(), c.Service, run)
	for _, tab := range runTabs {
		p.Tabs = append(p.Tabs, link{pages.Sentence(tab), p.url("tab", tab) + "#tabs", tab == p.Tab})
	}
	if err := cmp.Or(c.findWaits(r, p), c.describeTask(r, p), c.fillTab(r, p)); err != nil {
		return nil, err
	}
	page := &pages.Page{Title: "Run " + run.ID.String() + " of " + run.Flow, View: runView, Data: p, Follow: []protocol.RunID{run.ID}}
	if !run.Status.Ended() {
		page.Refresh = 2 * refresh // for its queues, and the growing bars of its timeline
	}
	return page, nil
}

func (c console) fillTab(r *pages.Request, p *runPage) error {
	switch p.Tab {
	case "tasks":
		return c.fillTasks(r, p)
	case "data":
		whole := runURL(p.ID) + "/json"
		p.Data = withoutEmpty(newPayload("Input", p.Input, roomy, whole), newPayload("Output", p.Output, roomy, whole))
	default:
		return c.fillHistory(r, p)
	}
	return nil
}

// fillTasks lists a page of the flow's tasks, or of the items of one.
func (c console) fillTasks(r *pages.Request, p *runPage) error {
	from, total := numberInQuery(r, "from"), 0
	if p.ItemsOf = r.URL.Query().Get("items"); p.Tasks[p.ItemsOf].Items != nil {
		items, err := c.Insight.Items(r.Context(), p.ID, p.ItemsOf, from, tasksInPage)
		if total = p.Tasks[p.ItemsOf].Items.Total; err != nil {
			return err
		}
		for _, name := range render.TaskNames(&protocol.Run{Tasks: items}) {
			p.Rows = append(p.Rows, taskRow{items[name], name, p.url("task", name, "items", p.ItemsOf, "from", strconv.Itoa(from)) + "#task"})
		}
	} else {
		names := slices.DeleteFunc(render.TaskNames(p.Run), isItem)
		p.ItemsOf, total = "", len(names)
		for _, name := range names[min(from, total):min(from+tasksInPage, total)] {
			p.Rows = append(p.Rows, p.row(name))
		}
	}
	if from > 0 {
		p.Earlier = p.url("items", p.ItemsOf, "from", strconv.Itoa(max(from-tasksInPage, 0)))
	}
	if from+tasksInPage < total {
		p.Later = p.url("items", p.ItemsOf, "from", strconv.Itoa(from+tasksInPage))
	}
	return nil
}

func isItem(name string) bool {
	_, index := protocol.SplitTask(name)
	return index >= 0
}

// ItemsURL returns the address of the page with the items of a task.
func (p *runPage) ItemsURL(task string) string { return p.url("tab", "tasks", "items", task) + "#tabs" }

func hasFailed(task protocol.Task) bool {
	return task.Status == protocol.TaskFailed || task.Status == protocol.TaskTimedOut
}
