package pages

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/browsertest"
	"github.com/segno-flow/segno/protocol"
)

// threeRoles takes a role's name for its token.
type threeRoles struct{ revoked atomic.Bool }

func (a *threeRoles) Holder(_ context.Context, token string) (*auth.Identity, error) {
	role, known := map[string]auth.Role{"operator": auth.Operator, "viewer": auth.Viewer}[token]
	if !known || a.revoked.Load() {
		return nil, auth.ErrUnknown
	}
	return &auth.Identity{Name: token, Role: role}, nil
}

func (*threeRoles) Visitor(*http.Request) (*auth.Identity, error) { return nil, auth.ErrUnknown }

// counter is a run whose every change is an event.
type counter struct {
	lock    sync.Mutex
	events  int
	changed chan struct{}
}

func (c *counter) read() (int, <-chan struct{}) {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.events, c.changed
}

func (c *counter) change() {
	c.lock.Lock()
	defer c.lock.Unlock()
	close(c.changed)
	c.events, c.changed = c.events+1, make(chan struct{})
}

func (c *counter) AwaitEvent(ctx context.Context, _ protocol.RunID, seen int, _ time.Duration) (int, error) {
	if events, changed := c.read(); events <= seen {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	events, _ := c.read()
	return events, ctx.Err()
}

var counterView = Parse(fstest.MapFS{"page.html": {Data: []byte(`{{define "content"}}
<h1>{{.Events}} events</h1>
{{if eq .Events 2}}<p class="notice">A notice comes and goes.</p>{{end}}
<details><summary>More</summary>{{.Events}} inside</details>
<form id="note" method="post">{{template "field" .Note}}<button>Count</button></form>
<form id="question-{{.Events}}">{{template "field" .Answer}}</form>
{{end}}`)}}, nil, "page.html")

type fixture struct {
	*httptest.Server
	*Site
	counter  *counter
	accounts *threeRoles
	log      *strings.Builder
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{counter: &counter{events: 1, changed: make(chan struct{})}, accounts: &threeRoles{}, log: &strings.Builder{}}
	f.Site = New(Config{Guard: auth.NewGuard(auth.NewSigner([]byte("secret")), f.accounts), Runs: f.counter, Log: slog.New(slog.NewTextHandler(f.log, nil))})
	f.Add(Route{Pattern: "GET /count", Access: auth.Readers, Menu: "Counter", Order: 2, Serve: func(*Request) (*Page, error) {
		events, _ := f.counter.read()
		return &Page{Title: "<b>", View: counterView, Follow: []protocol.RunID{1}, Data: struct {
			Events       int
			Note, Answer Field
		}{events, Field{Name: "id", Label: "Note", Help: "Any text"}, Field{Name: "answer", Label: "Answer"}}}, nil
	}}, Route{Pattern: "POST /count", Access: auth.Operators, MaxBody: 100, Serve: func(r *Request) (*Page, error) {
		if err := r.ReadForm(); err != nil {
			return nil, err
		}
		f.counter.change()
		return Redirect("/count"), nil
	}}, Route{Pattern: "GET /broken", Access: auth.Operators, Menu: "Broken", Order: 1, Serve: func(*Request) (*Page, error) {
		return nil, errors.New("an inner cause")
	}}, Route{Pattern: "GET /link/{token}", Access: auth.Anyone, Serve: func(*Request) (*Page, error) {
		panic("an inner cause")
	}}, Route{Pattern: "GET /unruled", Serve: func(*Request) (*Page, error) { return Redirect("/count"), nil }})
	f.Server = httptest.NewServer(f.Before(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })))
	t.Cleanup(f.Close)
	t.Cleanup(f.EndStreams)
	return f
}

func (f *fixture) send(t *testing.T, request, token, body string, header ...string) *http.Response {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, _ := http.NewRequestWithContext(t.Context(), method, f.URL+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if len(header) == 2 {
		req.Header.Set(header[0], header[1])
	}
	resp, err := f.Client().Transport.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

func TestEachRequestGetsItsAnswerWithTheProtectiveHeaders(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct {
		request, token, body string
		header               []string
		status               int
		has, lacks           string
	}{
		{request: "GET /count", token: "viewer", status: 200, has: "<title>&lt;b&gt;", lacks: "Broken"},
		{request: "GET /count", token: "operator", status: 200, has: `<a href="/broken">Broken</a><a href="/count" aria-current="page">`},
		{request: "GET /count?a=b", status: 303, has: "/login?next=%2Fcount%3Fa%3Db"},
		{request: "GET /", token: "viewer", status: 303, has: `"/count"`},
		{request: "POST /count", token: "viewer", status: 403, has: "has the role viewer"},
		{request: "POST /count", token: "operator", header: []string{"Sec-Fetch-Site", "same-site"}, status: 403, has: "not sent from this site"},
		{request: "POST /count", token: "operator", header: []string{"Origin", "null"}, status: 403},
		{request: "POST /count", token: "operator", header: []string{"Origin", "https://other.test"}, status: 403, has: "not sent from this site"},
		{request: "POST /count", token: "operator", header: []string{"Origin", "http://segno.test"}, status: 403, has: "opened over plain HTTP. Forms"},
		{request: "POST /count", token: "operator", body: strings.Repeat("x", 101), status: 413, has: "100 bytes"},
		{request: "GET /unruled", token: "operator", status: 403},
		{request: "GET /broken", token: "operator", status: 500, lacks: "inner cause"},
		{request: "GET /link/a-secret", status: 500, lacks: "inner cause"},
		{request: "GET /count/more", status: 404, has: "no page"},
		{request: "GET " + assetURL("segno.css"), status: 200, has: "prefers-color-scheme"},
	} {
		resp := f.send(t, c.request, c.token, c.body, c.header...)
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if resp.StatusCode != c.status || !strings.Contains(string(body), c.has) || c.lacks != "" && strings.Contains(string(body), c.lacks) {
			t.Errorf("%+v: %s\n%s", c, resp.Status, body)
		}
		if policy := resp.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") ||
			resp.Header.Get("Referrer-Policy") != "strict-origin" {
			t.Errorf("%s has the headers %v", c.request, resp.Header)
		}
	}
	if events, _ := f.counter.read(); events != 1 {
		t.Error("a refused form was carried out")
	}
	if log := f.log.String(); strings.Count(log, "inner cause") != 2 || strings.Contains(log, "a-secret") {
		t.Errorf("the log must have both causes, and no path:\n%s", log)
	}
	resp := f.send(t, "GET /v1/runs", "", "")
	if resp.Body.Close(); resp.StatusCode != http.StatusTeapot {
		t.Errorf("the API's path was answered with %s", resp.Status)
	}
}

func TestAStreamShowsNothingMoreOnceItsViewerIsRevoked(t *testing.T) {
	f := newFixture(t)
	resp := f.send(t, "GET /count", "viewer", "", "Accept", streamType)
	defer resp.Body.Close()
	stream := bufio.NewReader(resp.Body)
	if first, _ := stream.ReadString('\n'); !strings.Contains(first, "1 events") {
		t.Fatalf("it begins with %q", first)
	}
	f.accounts.revoked.Store(true)
	f.counter.change()
	if rest, _ := io.ReadAll(stream); strings.Contains(string(rest), "events") || !strings.Contains(string(rest), `"reload":true`) {
		t.Errorf("it goes on with %q", rest)
	}
}

func TestALivePageKeepsWhatItsReaderIsDoing(t *testing.T) {
	f, b := newFixture(t), browsertest.Start(t)
	b.Bearer("operator")
	b.Open(f.URL + "/count")
	b.Review("pages")
	b.Toggle("More")
	b.Fill("Answer", "to the first question")
	b.Fill("Note", "half")
	f.counter.change()
	b.Sees("2 events", "A notice", "2 inside")
	b.Keys(" a")
	f.counter.change()
	b.Sees("3 events", "3 inside")
	b.Lacks("A notice")
	b.Keys(" thought")
	if note, answer := b.Value("Note"), b.Value("Answer"); note != "half a thought" || answer != "" {
		t.Errorf("the note is %q, and the answer to a new question %q", note, answer)
	}
	b.Press("Count")
	b.Sees("4 events")
	f.EndStreams()
	b.Sees("Not connected")
}

func TestDurationsAreWrittenAsPeopleSayThem(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0 ms", 340 * time.Millisecond: "340 ms", 4240 * time.Millisecond: "4.2 s", 200 * time.Second: "3 min 20 s",
		2*time.Hour - time.Second: "2 h", 53 * time.Hour: "2 d 5 h",
	} {
		if got := Duration(d); got != want {
			t.Errorf("%v is %q, not %q", d, got, want)
		}
	}
}
