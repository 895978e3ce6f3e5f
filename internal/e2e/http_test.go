package e2e

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: patience}

type request struct {
	method, url, body string
	contentType       string // JSON by default
	token             string // the admin's by default
}

type response struct {
	status      int
	contentType string
	body        []byte
}

func (r response) ok() bool { return r.status/100 == 2 }

func (r response) String() string { return fmt.Sprintf("%d %.1000s", r.status, r.body) }

func send(ctx context.Context, r request) (response, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url, strings.NewReader(r.body))
	if err != nil {
		return response{}, err
	}
	req.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
	req.Header.Set("Authorization", "Bearer "+cmp.Or(r.token, adminToken))
	resp, err := httpClient.Do(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header.Get("Content-Type"), body}, err
}

// api speaks plain HTTP to each of its servers in turn, and fails its test on a surprise.
type api struct {
	t    *testing.T
	urls []string
	turn atomic.Uint32
}

// in returns the same API for a subtest.
func (a *api) in(t *testing.T) *api { return &api{t: t, urls: a.urls} }

func (a *api) url(path string) string { return a.urls[int(a.turn.Add(1))%len(a.urls)] + path }

// do sends a request whose url is a path.
func (a *api) do(r request) response {
	a.t.Helper()
	r.url = a.url(r.url)
	answer, err := send(a.t.Context(), r)
	if err != nil {
		a.t.Fatal(err)
	}
	return answer
}

func (a *api) get(path string) response {
	a.t.Helper()
	return a.do(request{method: "GET", url: path})
}

func (a *api) post(path, body string) response {
	a.t.Helper()
	return a.do(request{method: "POST", url: path, body: body})
}

// accepted decodes an answer that must be a success.
func accepted[T any](t *testing.T, answer response) *T {
	t.Helper()
	var value T
	if !answer.ok() {
		t.Fatalf("the request was refused: %s", answer)
	}
	if err := json.Unmarshal(answer.body, &value); err != nil {
		t.Fatalf("%v in %s", err, answer)
	}
	return &value
}

// refused checks that an answer is a problem of the given kind which mentions each of the words.
func refused(t *testing.T, answer response, kind protocol.Kind, words ...string) {
	t.Helper()
	var problem protocol.Error
	err := json.Unmarshal(answer.body, &problem)
	if err != nil || answer.status != int(kind) || problem.Kind != kind || answer.contentType != "application/problem+json" {
		t.Fatalf("want a problem with status %d, got %s as %s", kind, answer, answer.contentType)
	}
	for _, word := range words {
		if !strings.Contains(problem.Detail, word) {
			t.Errorf("the refusal doesn't mention %q: %s", word, answer)
		}
	}
}

func (a *api) deploy(source string) *protocol.Deployment {
	a.t.Helper()
	return accepted[protocol.Deployment](a.t, a.do(request{method: "POST", url: "/v1/flows", body: source, contentType: "text/plain"}))
}

func (a *api) list(query string) *protocol.RunPage {
	a.t.Helper()
	return accepted[protocol.RunPage](a.t, a.get("/v1/runs?"+query))
}

// claim waits for one task of a queue.
func (a *api) claim(queue string) (claim protocol.Claim) {
	a.t.Helper()
	eventually(a.t, "a task on the queue "+queue, func() bool {
		work := accepted[protocol.WorkResponse](a.t, a.post("/v1/work", fmt.Sprintf(`{"queues": [%q], "max": 1, "wait": "1s"}`, queue)))
		if len(work.Tasks) == 1 {
			claim = work.Tasks[0]
		}
		return claim.Token != ""
	})
	return claim
}

// report sends a task's output, and tells whether it was taken.
func (a *api) report(claim protocol.Claim, output string) bool {
	a.t.Helper()
	body := fmt.Sprintf(`{"results": [{"token": %q, "output": %s}]}`, claim.Token, output)
	return len(accepted[protocol.WorkResponse](a.t, a.post("/v1/work", body)).Stale) == 0
}

// expectJSON compares a payload with a text, in all but white space.
func expectJSON(t *testing.T, got protocol.JSON, want string) {
	t.Helper()
	a, b := got.Clone(), protocol.JSON(want)
	if a.Compact() != nil || b.Compact() != nil || string(a) != string(b) {
		t.Errorf("got %.200s, want %.200s", got, want)
	}
}
