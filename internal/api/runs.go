package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/protocol"
)

func (a *api) runRoutes() []route {
	wait := parameterOf[protocol.Duration]("wait", "Holds the answer until the run ends, for up to this long: 30s, or at most 10m.")
	return []route{
		withBody(route{
			method: http.MethodPost, path: "/v1/runs", id: "startRun", access: auth.Drivers, query: []parameter{wait},
			summary: "Start a run, or return the one with the same flow and key",
		}, a.start),
		servedBy(route{
			method: http.MethodGet, path: "/v1/runs", id: "listRuns", access: auth.Readers | auth.Client, summary: "List runs, newest first",
			query: []parameter{
				parameterOf[string]("flow", "Only runs of this flow."),
				parameterOf[protocol.RunStatus]("status", "Only runs that are running, paused, compensating, stuck, completed, failed or cancelled."),
				parameterOf[string]("key", "Only runs with this start key."),
				parameterOf[[]string]("label", "Only runs with this label, written like tier=gold. Repeat it for runs that have all."),
				parameterOf[time.Time]("since", "Only runs started at or after this time."),
				parameterOf[time.Time]("until", "Only runs started before this time."),
				parameterOf[int]("limit", "The most runs in the page: 100 by default, and at most 1000."),
				parameterOf[string]("after", "The next of the page before."),
			},
		}, a.runs),
		servedBy(route{
			method: http.MethodGet, path: "/v1/runs/{id}", id: "getRun", access: auth.Readers | auth.Client | auth.Link | auth.Staff, summary: "Read a run", query: []parameter{wait},
		}, a.run),
		servedBy(route{
			method: http.MethodGet, path: "/v1/runs/{id}/history", id: "getHistory", access: auth.Readers | auth.Client, summary: "List a run's events, oldest first",
			query: []parameter{
				parameterOf[int]("limit", "The most events in the page: 1000 by default and at most."),
				parameterOf[int]("after", "The next of the page before, or the seq of any event."),
			},
		}, a.history),
	}
}

func (a *api) start(r *request, req protocol.StartRequest) (*protocol.Run, error) {
	if req.Wait = r.wait(); r.err != nil {
		return nil, r.err
	}
	return a.Service.Start(r.ctx, req)
}

func (a *api) runs(r *request) (*protocol.RunPage, error) {
	req := protocol.ListRequest{
		Flow: r.query.Get("flow"), Status: protocol.RunStatus(r.query.Get("status")), Key: r.query.Get("key"),
		Since: r.instant("since"), Until: r.instant("until"), Limit: r.number("limit"), After: r.query.Get("after"),
	}
	var err error
	if req.Labels, err = protocol.ParseLabels(r.query["label"]...); cmp.Or(r.err, err) != nil {
		return nil, cmp.Or(r.err, err)
	}
	return a.Service.Runs(r.ctx, req)
}

func (a *api) run(r *request) (*protocol.Run, error) {
	id, err := r.runID()
	wait := r.wait()
	if err := cmp.Or(err, r.err); err != nil {
		return nil, err
	}
	return a.Service.Run(r.ctx, id, wait)
}

func (a *api) history(r *request) (*protocol.History, error) {
	id, err := r.runID()
	req := protocol.HistoryRequest{Run: id, After: r.number("after"), Limit: r.number("limit")}
	if err := cmp.Or(err, r.err); err != nil {
		return nil, err
	}
	return a.Service.History(r.ctx, req)
}
