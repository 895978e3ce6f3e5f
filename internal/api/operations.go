package api

import (
	"context"
	"net/http"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/protocol"
)

func (a *api) operationRoutes() []route {
	post := func(path, id, summary string) route {
		return route{method: http.MethodPost, path: path, id: id, summary: summary, access: auth.Operators}
	}
	return []route{
		onRun(post("/v1/runs/{id}/pause", "pauseRun", "Hold a run where it is"), a.operate(protocol.Operations.Pause)),
		onRun(post("/v1/runs/{id}/continue", "continueRun", "End a run's pause"), a.operate(protocol.Operations.Continue)),
		onRun(post("/v1/runs/{id}/tasks/{task}/override", "overrideTask", "Give an output to a system task that hangs or has failed"), a.override),
		onRun(post("/v1/runs/{id}/upgrade", "upgradeRun", "Move a run to another version of its flow"), a.upgrade),
		withBody(post("/v1/bulk/count", "countRuns", "Count the runs that a bulk change would try"), a.countRuns),
		withBody(post("/v1/bulk/change", "changeRuns", "Cancel, retry, pause or continue the runs that were counted"), a.changeRuns),
		servedBy(route{
			method: http.MethodDelete, path: "/v1/runs/{id}", id: "eraseRun", access: auth.Admin,
			summary: "Delete a run that has ended, with its history and its child runs",
		}, a.erase),
	}
}

func (a *api) operate(do func(protocol.Operations, context.Context, protocol.RunID) (*protocol.Run, error)) func(*request, protocol.RunID, empty) (*protocol.Run, error) {
	return plain(func(ctx context.Context, id protocol.RunID) (*protocol.Run, error) { return do(a.Operations, ctx, id) })
}

func (a *api) override(r *request, id protocol.RunID, req protocol.CompleteRequest) (*protocol.Run, error) {
	req.Run, req.Task = id, r.http.PathValue("task")
	return a.Operations.Override(r.ctx, req)
}

func (a *api) upgrade(r *request, id protocol.RunID, req protocol.UpgradeRequest) (*protocol.Run, error) {
	req.Run = id
	return a.Operations.Upgrade(r.ctx, req)
}

func (a *api) countRuns(r *request, req protocol.BulkRequest) (*protocol.BulkCount, error) {
	return a.Operations.CountRuns(r.ctx, req)
}

func (a *api) changeRuns(r *request, req protocol.BulkRequest) (*protocol.BulkResult, error) {
	return a.Operations.ChangeRuns(r.ctx, req)
}

func (a *api) erase(r *request) (*protocol.Erasure, error) {
	id, err := r.runID()
	if err != nil {
		return nil, err
	}
	return a.Operations.Erase(r.ctx, id)
}
