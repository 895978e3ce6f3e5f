package e2e

import (
	"fmt"
	"slices"

	"github.com/segno-flow/segno/protocol"
)

// run drives one run over HTTP, and holds the latest answer about it.
type run struct {
	*api
	*protocol.Run
}

func (a *api) start(flow string) *run {
	a.t.Helper()
	return a.startWith(fmt.Sprintf(`{"flow": %q}`, flow))
}

func (a *api) startWith(body string) *run {
	a.t.Helper()
	return &run{a, accepted[protocol.Run](a.t, a.post("/v1/runs", body))}
}

func (a *api) open(id protocol.RunID) *run {
	a.t.Helper()
	return &run{a, accepted[protocol.Run](a.t, a.get("/v1/runs/"+id.String()))}
}

func (r *run) path(rest string) string { return "/v1/runs/" + r.ID.String() + rest }

// try posts to a route of the run.
func (r *run) try(route, body string) response {
	r.t.Helper()
	return r.post(r.path(route), body)
}

// act is try for a request that must succeed.
func (r *run) act(route, body string) {
	r.t.Helper()
	r.Run = accepted[protocol.Run](r.t, r.try(route, body))
}

// answer waits for a task to open, and completes it.
func (r *run) answer(task, output string) {
	r.t.Helper()
	r.awaitTask(task, protocol.TaskOpen)
	r.act("/tasks/"+task+"/complete", fmt.Sprintf(`{"output": %s, "revision": %d}`, output, r.Tasks[task].Revision))
}

func (r *run) awaitTask(task string, status protocol.TaskStatus) {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("%s to be %s", task, status), func() bool {
		r.Run = r.open(r.ID).Run
		if r.Status.Ended() {
			r.expectTask(task, status)
		}
		return r.Tasks[task].Status == status
	})
}

func (r *run) awaitEnd(status protocol.RunStatus) {
	r.t.Helper()
	r.Run = accepted[protocol.Run](r.t, r.get(r.path("?wait="+(patience/2).String())))
	if r.Status != status {
		r.t.Fatalf("want the run %s, got %s", status, r.get(r.path("")).body)
	}
}

// expectTask checks a task in the latest answer.
func (r *run) expectTask(task string, status protocol.TaskStatus) {
	r.t.Helper()
	if got := r.Tasks[task]; got.Status != status {
		r.t.Fatalf("%s is %s, want %s; it waits for %q, and the run's error is %v", task, got.Status, status, got.WaitsFor, r.Error)
	}
}

func (r *run) history() (events []protocol.Event) {
	r.t.Helper()
	for after := 0; ; {
		page := accepted[protocol.History](r.t, r.get(r.path(fmt.Sprintf("/history?after=%d", after))))
		events = append(events, page.Events...)
		if after = page.Next; after == 0 {
			return events
		}
	}
}

func eventsOf(history []protocol.Event, kind protocol.EventType, task string) []protocol.Event {
	return slices.DeleteFunc(slices.Clone(history), func(e protocol.Event) bool { return e.Type != kind || e.Task != task })
}
