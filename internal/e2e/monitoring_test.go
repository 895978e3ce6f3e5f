package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/internal/otlptest"
	"github.com/segno-flow/segno/protocol"
)

// scrape returns a node's metrics by their name and labels.
func (n *node) scrape() map[string]float64 {
	n.t.Helper()
	answer, err := send(n.t.Context(), request{method: "GET", url: n.url + "/metrics"})
	if err != nil || !answer.ok() || !strings.HasPrefix(answer.contentType, "text/plain") {
		n.t.Fatalf("the metrics are %s (%v)", answer, err)
	}
	figures := map[string]float64{}
	for line := range strings.Lines(string(answer.body)) {
		if space := strings.LastIndexByte(line, ' '); line[0] != '#' {
			figures[line[:space]], _ = strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
		}
	}
	return figures
}

func (s *system) total(series string) (sum float64) {
	for _, n := range s.nodes {
		sum += n.scrape()[series]
	}
	return sum
}

func (a *api) decline(claim protocol.Claim) {
	a.t.Helper()
	const result = `{"results": [{"token": %q, "error": {"code": "DECLINED", "message": "private message", "final": true}}]}`
	accepted[protocol.WorkResponse](a.t, a.post("/v1/work", fmt.Sprintf(result, claim.Token)))
}

func TestMetricsAddUpOverTheNodes(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := startSystem(t)
		s.deploy(jobFlow)
		s.startJobs(5)
		s.startJobs(5) // the same keys
		s.report(s.claim("job"), "1")
		s.report(s.claim("job"), "2")
		s.decline(s.claim("job"))
		s.get("/v1/runs/77777")
		s.get("/v1/private-path")
		refused(t, s.do(request{method: "GET", url: "/metrics", token: "not-the-admin-token"}), protocol.Unauthorized)

		for series, want := range map[string]float64{
			`segno_runs_started_total{flow="job"}`:                            5,
			`segno_runs_ended_total{flow="job",status="completed"}`:           2,
			`segno_runs_ended_total{flow="job",status="failed"}`:              1,
			`segno_run_duration_seconds_count{flow="job"}`:                    3,
			`segno_attempts_total{flow="job",queue="job"}`:                    3,
			`segno_executions_total{flow="job",queue="job",status="done"}`:    2,
			`segno_execution_duration_seconds_count{flow="job",queue="job"}`:  3,
			`segno_commit_runs_sum`:                                           5 + 3 + 3,
			`segno_queue_backlog{queue="job"}`:                                2 * float64(len(s.nodes)),
			`segno_http_requests_total{code="200",route="POST /v1/runs"}`:     10,
			`segno_http_requests_total{code="404",route="GET /v1/runs/{id}"}`: 1,
			`segno_http_requests_total{code="404",route="/"}`:                 1,
		} {
			if got := s.total(series); got != want {
				t.Errorf("%s is %v, want %v", series, got, want)
			}
		}
		eventually(t, "each shard to have one owner", func() bool { return s.total("segno_shards_owned") == protocol.Shards })
		if s.total("go_goroutines") == 0 {
			t.Error("the Go runtime's figures are missing")
		}
	})
}

func TestTheLogIsJSONAndHoldsNoTokenOrPayload(t *testing.T) {
	t.Parallel()
	config := filepath.Join(t.TempDir(), "segno.yaml")
	if err := os.WriteFile(config, []byte("log:\n  format: json\n  level: error\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := startSystem(t, "--config", config, "--log-level", "debug")
	s.deploy("flow pay\nworker quote\nworker charge\nquote.next(charge)")
	r := s.startWith(`{"flow": "pay", "key": "private key", "input": "private input"}`)
	s.report(s.claim("quote"), `"private output"`)
	claim := s.claim("charge")
	s.decline(claim)
	s.post("/v1/callbacks/"+claim.Token, `{"output": "private reply"}`)
	s.nodes[0].stop()

	type entry struct{ Level, Msg, Run, Flow, Task, Code string }
	var entries []entry
	log := s.nodes[0].output.String()
	for line := range strings.Lines(log) {
		var e entry
		if err := json.Unmarshal([]byte(line), &e, json.MatchCaseInsensitiveNames(true)); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		entries = append(entries, e)
	}
	for _, want := range []entry{
		{"WARN", "a run failed", r.ID.String(), "pay", "charge", "DECLINED"}, {"DEBUG", "a task ended", r.ID.String(), "pay", "quote", ""},
	} {
		if !slices.Contains(entries, want) {
			t.Errorf("the log lacks %v", want)
		}
	}
	for _, secret := range []string{"private ", adminToken, claim.Token} {
		if strings.Contains(log, secret) {
			t.Errorf("the log holds %q", secret)
		}
	}
}

const (
	callersTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan  = "00f067aa0ba902b7"
)

func (s *system) startTraced(flow, key, flags string) *run {
	s.t.Helper()
	server, err := client.New(client.Options{URL: s.urls[0], Token: adminToken})
	if err != nil {
		s.t.Fatal(err)
	}
	defer server.Close()
	ctx := protocol.WithTrace(context.Background(), protocol.Trace{Parent: "00-" + callersTrace + "-" + callersSpan + "-" + flags, State: "shop=1"})
	started, err := server.Start(ctx, protocol.StartRequest{Flow: flow, Key: key})
	if err != nil {
		s.t.Fatal(err)
	}
	return &run{s.api, started}
}

func TestWithoutACollectorTheTraceIsPassedOnAsItCame(t *testing.T) {
	t.Parallel()
	s := startSystem(t)
	s.deploy(jobFlow)
	s.startTraced("job", "", "01")
	s.start("job")
	if claim := s.claim("job"); claim.TraceParent != "00-"+callersTrace+"-"+callersSpan+"-01" || claim.TraceState != "shop=1" {
		t.Errorf("the claim has %q and %q", claim.TraceParent, claim.TraceState)
	}
	if claim := s.claim("job"); claim.TraceParent != "" {
		t.Errorf("a run without a trace has %q", claim.TraceParent)
	}
}

func TestSpansKeepTheirIDsThroughARestart(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		collector := otlptest.Start(t)
		s := startSystem(t, "--otlp", collector.URL)
		s.deploy("flow pay\nworker quote\nworker charge\nquote.next(charge)")
		s.deploy(jobFlow)
		s.startTraced("job", "unsampled", "00")
		unsampled := s.claim("job")
		s.report(unsampled, "1")
		r := s.startTraced("pay", "sampled", "01")
		claims := map[string]protocol.Claim{"quote": s.claim("quote")}
		s.report(claims["quote"], "1")
		claims["charge"] = s.claim("charge")
		s.restart()
		s.report(claims["charge"], "2")
		r.awaitEnd(protocol.Completed)
		for _, n := range s.nodes {
			n.stop()
		}

		spans := map[string]otlptest.Span{}
		for _, span := range collector.Spans() {
			spans[span.Name] = span
		}
		if len(collector.Spans()) != 3 || fmt.Sprintf("%x", spans["pay"].GetParentSpanId()) != callersSpan {
			t.Fatalf("the spans are %v", collector.Spans())
		}
		for task, claim := range claims {
			span := spans[task]
			if claim.TraceParent != fmt.Sprintf("00-%s-%x-01", callersTrace, span.GetSpanId()) || fmt.Sprintf("%x", span.GetTraceId()) != callersTrace ||
				!slices.Equal(span.GetParentSpanId(), spans["pay"].SpanId) || span.GetTraceState() != "shop=1" {
				t.Errorf("the worker of %s got %s, and the span is %v", task, claim.TraceParent, span)
			}
		}
		if !strings.HasPrefix(unsampled.TraceParent, "00-"+callersTrace) || !strings.HasSuffix(unsampled.TraceParent, "-00") {
			t.Errorf("the worker of an unsampled run got %s", unsampled.TraceParent)
		}
	})
}
