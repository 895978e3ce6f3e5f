package server_test

// The callers that a route admits.
const (
	anyone    = "anyone"
	admin     = "admin"
	operators = "admin operator"
	readers   = "admin operator viewer"
	drivers   = "admin operator client"
	people    = "admin operator viewer staff"

	linkInPath = "the link that is its {token}" // each caller puts its token there
)

// routes has a row for each route of the API and the pages: who it admits, and a body or query that gets past the
// checks of its form. In both, {id} is a run of the flow mine, {task} its open task, and {ref} a stored file. All else
// is called mine too: the queue, the staff role, the stack and its member, and any other part of a path.
var routes = []struct{ pattern, admits, sends string }{
	{"GET /healthz", anyone, ""},
	{"GET /readyz", anyone, ""},
	{"GET /openapi.json", anyone, ""},
	{"GET /metrics", readers, ""},
	{"POST /v1/callbacks/{token}", anyone, `{"output": 1}`},

	{"POST /v1/flows", operators, mineFlow},
	{"GET /v1/flows", readers + " client", ""},
	{"GET /v1/flows/{name}", readers + " client", ""},

	{"POST /v1/runs", drivers, `{"flow": "mine"}`},
	{"GET /v1/runs", readers + " client", ""},
	{"GET /v1/runs/{id}", people + " client link", ""},
	{"GET /v1/runs/{id}/history", readers + " client", ""},
	{"POST /v1/runs/{id}/tasks/{task}/complete", drivers + " link staff", ""},
	{"POST /v1/runs/{id}/tasks/{task}/skip", operators, ""},
	{"POST /v1/runs/{id}/signals/{task}", drivers, ""},
	{"POST /v1/runs/{id}/reset", drivers + " link", `{"to": "{task}"}`},
	{"POST /v1/runs/{id}/resume", drivers + " link", ""},
	{"POST /v1/runs/{id}/cancel", drivers, ""},
	{"POST /v1/runs/{id}/retry", drivers, ""},
	{"POST /v1/runs/{id}/pause", operators, ""},
	{"POST /v1/runs/{id}/continue", operators, ""},
	{"POST /v1/runs/{id}/tasks/{task}/override", operators, ""},
	{"POST /v1/runs/{id}/upgrade", operators, ""},
	{"DELETE /v1/runs/{id}", admin, ""},
	{"POST /v1/bulk/count", operators, `{"do": "cancel"}`},
	{"POST /v1/bulk/change", operators, `{"do": "cancel", "after": "1.1"}`},
	{"GET /v1/backup", admin, ""},

	{"PUT /v1/schedules/{name}", operators, `{"flow": "mine", "cron": "@yearly"}`},
	{"GET /v1/schedules", readers, ""},
	{"GET /v1/schedules/{name}", readers, ""},
	{"POST /v1/schedules/{name}/pause", operators, ""},
	{"POST /v1/schedules/{name}/continue", operators, ""},
	{"POST /v1/schedules/{name}/trigger", operators, ""},
	{"DELETE /v1/schedules/{name}", operators, ""},

	{"POST /v1/runs/{id}/link", drivers + " worker", `{"taskToken": "of no task"}`},
	{"DELETE /v1/runs/{id}/link", drivers, ""},
	{"GET /v1/inbox", people, ""},
	{"POST /v1/runs/{id}/tasks/{task}/claim", operators + " staff", ""},
	{"POST /v1/runs/{id}/tasks/{task}/release", operators + " staff", ""},
	{"POST /v1/runs/{id}/tasks/{task}/reassign", operators + " staff", `{"to": "someone"}`},
	{"GET /inbox", people, ""},
	{"GET /inbox/runs/{id}/tasks/{task}", people, ""},
	{"GET /inbox/runs/{id}/files/{ref}", people, ""},
	{"POST /inbox/runs/{id}/tasks/{task}/complete", operators + " staff", ""},
	{"POST /inbox/runs/{id}/tasks/{task}/claim", operators + " staff", ""},
	{"POST /inbox/runs/{id}/tasks/{task}/release", operators + " staff", ""},
	{"POST /inbox/runs/{id}/tasks/{task}/reassign", operators + " staff", ""},
	{"GET /my/{token}", linkInPath, ""},
	{"POST /my/{token}/continue", linkInPath, ""},
	{"GET /my/{token}/runs/{id}/tasks/{task}/answer", linkInPath, ""},
	{"POST /my/{token}/runs/{id}/tasks/{task}/answer", linkInPath, ""},
	{"GET /my/{token}/runs/{id}/tasks/{task}/change", linkInPath, ""},
	{"POST /my/{token}/runs/{id}/tasks/{task}/change", linkInPath, ""},
	{"GET /my/{token}/runs/{id}/files/{ref}", linkInPath, ""},
	{"GET /start/{flow}", anyone, ""},
	{"POST /start/{flow}", anyone, ""},

	{"POST /v1/work", "admin client worker", `{"queues": ["mine"], "max": 1}`},
	{"GET /v1/queues", readers + " client worker", ""},
	{"GET /v1/queues/{name}", readers + " client worker", ""},
	{"PATCH /v1/queues/{name}", operators, `{"limit": 5}`},

	{"POST /v1/data", drivers + " staff worker link", storedText},
	{"PUT /v1/data/{ref}", drivers + " staff worker link", storedText},
	{"GET /v1/data/{ref}", people + " client worker link", ""},
	{"HEAD /v1/data/{ref}", people + " client worker link", ""},

	{"POST /v1/tokens", admin, `{"name": "mine", "role": "viewer"}`},
	{"GET /v1/tokens", admin, ""},
	{"DELETE /v1/tokens/{name}", admin, ""},
	{"POST /v1/login-links", people, ""},

	{"GET /v1/stacks", readers, ""},
	{"PUT /v1/stacks/{stack}", admin, `{"members": {"mine": {}}}`},
	{"GET /v1/stacks/{stack}", readers, ""},
	{"POST /v1/stacks/{stack}/members/{name}", "admin member", `{"state": "announced", "instance": "1"}`},
	{"POST /v1/stacks/{stack}/members/{name}/token", admin, ""},
	{"DELETE /v1/stacks/{stack}/members/{name}/token", admin, ""},
	{"DELETE /v1/stacks/{stack}/tokens", admin, ""},
	{"GET /console/stacks", readers, ""},
	{"GET /console/stacks/{name}", readers, ""},
	{"DELETE /v1/stacks/{stack}", admin, ""},

	{"GET /{$}", people, ""},
	{"GET /assets/{name}", anyone, ""},
	{"GET /login", anyone, ""},
	{"POST /login", anyone, ""},
	{"GET /login/link/{code}", anyone, ""},
	{"POST /login/link/{code}", anyone, ""},
	{"GET /login/oidc", anyone, ""},
	{"GET /login/oidc/callback", anyone, ""},
	{"POST /logout", anyone, ""},

	{"GET /v1/runs/{id}/history/latest", readers + " client", ""},
	{"GET /v1/runs/{id}/tasks/{task}/execution", readers + " client", ""},
	{"GET /v1/loads", readers, ""},
	{"GET /v1/workers", readers, ""},

	{"GET /console", readers, ""},
	{"GET /console/{$}", readers, ""},
	{"GET /console/runs", readers, ""},
	{"GET /console/runs/{id}", readers, ""},
	{"GET /console/runs/{id}/json", readers, ""},
	{"GET /console/runs/{id}/do/{action}", operators, ""},
	{"POST /console/runs/{id}/do/{action}", operators, ""},
	{"POST /console/runs/{id}/link", operators, ""},
	{"GET /console/runs/bulk", operators, "?do=retry"},
	{"POST /console/runs/bulk", operators, "?do=retry"},
	{"GET /console/schedules", readers, ""},
	{"GET /console/schedules/{name}", readers, ""},
	{"POST /console/schedules/{name}", operators, "?do=pause"},
	{"GET /console/schedules/{name}/delete", operators, ""},
	{"GET /console/schedules/{name}/edit", operators, ""},
	{"POST /console/schedules/{name}/edit", operators, ""},
	{"GET /console/new-schedule", operators, ""},
	{"POST /console/new-schedule", operators, ""},
	{"GET /console/flows", readers, ""},
	{"GET /console/flows/{name}", readers, ""},
	{"GET /console/flows/{name}/start", operators, ""},
	{"POST /console/flows/{name}/start", operators, ""},
	{"GET /console/queues", readers, ""},
	{"POST /console/queues", operators, "?name=mine"},

	{"GET /v1/pools", readers, ""},
	{"GET /v1/pools/{name}", readers, ""},
	{"GET /v1/pools/{name}/metric", readers, ""},
	{"GET /console/pools", readers, ""},
	{"GET /console/pools/{name}", readers, ""},
}
