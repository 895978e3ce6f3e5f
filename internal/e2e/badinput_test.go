package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/segno-flow/segno/protocol"
)

const orderFlow = `flow order
customer choose(form = {size: [SMALL, LARGE], count: integer(min = 1)})
worker   pack
customer confirm
choose.next(pack).next(confirm)
configureResetTasks(fromTask = confirm, toTask = choose)
`

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	onEachStore(t, badInputIsRefusedAndChangesNothing)
}

func badInputIsRefusedAndChangesNothing(t *testing.T) {
	s := startSystem(t)
	s.deploy(orderFlow)
	r, ended := s.start("order"), s.start("order")
	ended.act("/cancel", `{}`)
	state := func() (all string) {
		for _, path := range []string{"/v1/flows", "/v1/runs", r.path(""), r.path("/history"), ended.path("/history")} {
			all += string(*accepted[protocol.JSON](t, s.get(path)))
		}
		return all
	}
	before := state()

	post := func(path, body string) request { return request{method: "POST", url: path, body: body} }
	deploy := func(source string) request {
		return request{method: "POST", url: "/v1/flows", body: source, contentType: "text/plain"}
	}
	choose := r.path("/tasks/choose/complete")
	huge := `"` + strings.Repeat("x", protocol.MaxPayload) + `"`
	for _, c := range []struct {
		name     string
		request  request
		kind     protocol.Kind
		mentions string // words, with | between them
	}{
		{"a flow with bad syntax", deploy("flow order\nworker pack\npack.next("), protocol.Invalid, "3:"},
		{"a flow with an unknown task", deploy(strings.Replace(orderFlow, "next(pack)", "next(pakc)", 1)), protocol.Invalid, "5:13|pakc"},
		{"a flow in malformed JSON", post("/v1/flows", `{"name": `), protocol.Invalid, "JSON"},
		{"a start in malformed JSON", post("/v1/runs", `{"flow": "order", "input": {`), protocol.Malformed, "JSON"},
		{"an answer in malformed JSON", post(choose, `{"output": SMALL}`), protocol.Malformed, "JSON"},
		{"work in malformed JSON", post("/v1/work", `{"queues": ["pack"`), protocol.Malformed, "JSON"},
		{"a misspelt field", post("/v1/runs", `{"flow": "order", "inptu": 1}`), protocol.Invalid, "inptu"},
		{"a form value of the wrong type", post(choose, `{"output": {"size": "SMALL", "count": "two"}}`), protocol.Invalid, "count"},
		{"a form value that is no choice", post(choose, `{"output": {"size": "HUGE", "count": 1}}`), protocol.Invalid, "size|LARGE"},
		{"a form value that is missing", post(choose, `{"output": {"size": "SMALL"}}`), protocol.Invalid, "count"},
		{"an unknown flow", post("/v1/runs", `{"flow": "odrer"}`), protocol.NotFound, "odrer"},
		{"an unknown run", post("/v1/runs/987654321/resume", `{}`), protocol.NotFound, "987654321"},
		{"a run id that is no number", request{method: "GET", url: "/v1/runs/latest"}, protocol.NotFound, "latest"},
		{"an unknown task", post(r.path("/tasks/chose/complete"), `{}`), protocol.NotFound, "chose"},
		{"a reset to an unknown task", post(r.path("/reset"), `{"to": "chose"}`), protocol.NotFound, "chose"},
		{"a task that is not open", post(r.path("/tasks/confirm/complete"), `{}`), protocol.Conflict, "confirm"},
		{"a worker's task", post(r.path("/tasks/pack/complete"), `{}`), protocol.Conflict, "pack"},
		{"a revision yet to come", post(choose, `{"revision": 3, "output": {"size": "SMALL", "count": 1}}`), protocol.Conflict, "revision"},
		{"a reset that is not allowed now", post(r.path("/reset"), `{"to": "choose"}`), protocol.Conflict, "choose"},
		{"a retry of a run that has not failed", post(r.path("/retry"), `{}`), protocol.Conflict, "running"},
		{"a resume of a run that has ended", post(ended.path("/resume"), `{}`), protocol.Conflict, "cancelled"},
		{"an input over the limit", post("/v1/runs", fmt.Sprintf(`{"flow": "order", "input": %s}`, huge)), protocol.TooLarge, "4 MiB"},
		{"an output over the limit", post(choose, fmt.Sprintf(`{"output": %s}`, huge)), protocol.TooLarge, "4 MiB"},
		{"an unknown status", request{method: "GET", url: "/v1/runs?status=done"}, protocol.Invalid, "completed"},
		{"a wrong token", request{method: "POST", url: r.path("/cancel"), body: `{}`, token: "guess"}, protocol.Unauthorized, "token"},
	} {
		t.Run(c.name, func(t *testing.T) {
			refused(t, s.in(t).do(c.request), c.kind, strings.Split(c.mentions, "|")...)
		})
	}
	if after := state(); after != before {
		t.Errorf("the refusals changed\n%s\ninto\n%s", before, after)
	}
}

func TestAPayloadAtTheLimitIsKeptWhole(t *testing.T) { onEachStore(t, aPayloadAtTheLimitIsKeptWhole) }

func aPayloadAtTheLimitIsKeptWhole(t *testing.T) {
	s := startSystem(t)
	s.deploy("flow note\ncustomer write\nwrite")
	payload := `[0.10,9007199254740993,"` + strings.Repeat("x", protocol.MaxPayload-26) + `"]`
	r := s.start("note")
	r.answer("write", payload)
	s.restart()
	r.awaitEnd(protocol.Completed)
	expectJSON(t, r.Output, payload)
}

func TestAWorkersResultFromBeforeAResetIsStale(t *testing.T) {
	onEachStore(t, aWorkersResultFromBeforeAResetIsStale)
}

func aWorkersResultFromBeforeAResetIsStale(t *testing.T) {
	s := startSystem(t)
	s.deploy(strings.Replace(orderFlow, "worker ", "async ", 1))
	r := s.start("order")
	r.answer("choose", `{"size": "SMALL", "count": 1}`)
	old := s.claim("pack")
	r.act("/reset", `{"to": "choose", "output": {"size": "LARGE", "count": 1}}`)
	if s.report(old, `"small box"`) {
		t.Error("the result from before the reset was taken")
	}
	current := s.claim("pack")
	if current.IdempotencyKey == old.IdempotencyKey {
		t.Error("the reset kept the idempotency key")
	}
	s.report(current, `"large box"`)
	r.awaitTask("pack", protocol.TaskDone)
	expectJSON(t, r.Tasks["pack"].Output, `"large box"`)
}
