package e2e

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

// flood sends starts of the largest size from many callers at once, each of whom heeds Retry-After.
type flood struct{ accepted, refused atomic.Int32 }

func (f *flood) call(ctx context.Context, t *testing.T, url, body string) {
	for ctx.Err() == nil {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url+"/v1/runs", strings.NewReader(body))
		req.Header.Set("Authorization", "Bearer "+adminToken)
		answer, err := httpClient.Do(req)
		if err != nil {
			if ctx.Err() == nil {
				t.Errorf("a start got no answer: %v", err)
			}
			return
		}
		_, _ = io.Copy(io.Discard, answer.Body)
		answer.Body.Close()
		switch delay := pause.RetryAfter(answer.Header); {
		case answer.StatusCode == http.StatusOK:
			f.accepted.Add(1)
		case answer.StatusCode == http.StatusTooManyRequests && delay > 0:
			f.refused.Add(1)
			pause.For(ctx, delay)
		default:
			t.Errorf("a start was answered %s with %v", answer.Status, answer.Header)
			return
		}
	}
}

func TestAFloodOfStartsIsRefusedWhileAWorkerFinishesRuns(t *testing.T) {
	testenv.OnlyLong(t)
	const jobs, callers = 24, 320
	const mostMemory = 1 << 30 // less than the callers' bodies alone
	rounds := 1
	if testenv.Long() {
		rounds = 8
	}
	s := startSystem(t)
	s.deploy(jobFlow)
	s.deploy("flow upload\ncustomer look\nlook")
	s.startJobs(jobs)

	var f flood
	var calling sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer calling.Wait()
	defer stop()
	body := `{"flow": "upload", "input": "` + strings.Repeat("x", protocol.MaxPayload-2) + `"}`
	for range callers {
		calling.Go(func() { f.call(ctx, t, s.urls[0], body) })
	}
	eventually(t, "a refusal", func() bool { return f.refused.Load() > 0 })
	s.workOnEachNode(func() {})
	for round := 1; round <= rounds; round++ {
		var figures map[string]float64
		eventually(t, "the jobs to end and the flood to go on", func() bool {
			figures = s.nodes[0].scrape()
			return figures[`segno_runs_ended_total{flow="job",status="completed"}`] == jobs &&
				int(f.refused.Load()) >= round*callers/2 && int(f.accepted.Load()) >= round*32
		})
		peak := figures["go_memstats_sys_bytes"] // which never falls
		t.Logf("%d accepted, %d refused, %.0f MiB taken from the system", f.accepted.Load(), f.refused.Load(), peak/(1<<20))
		if peak > mostMemory || figures[`segno_refusals_total{limit="starts"}`] == 0 {
			t.Fatalf("the server took %.0f MiB, and counts %v refusals", peak/(1<<20), figures[`segno_refusals_total{limit="starts"}`])
		}
	}
	stop()
	calling.Wait()
	eventually(t, "room for another such start", func() bool { return s.post("/v1/runs", body).ok() })
}

func TestAThousandLargeStartsMayWaitAtOnce(t *testing.T) {
	testenv.OnlyLong(t)
	const callers = 1024
	s := startSystem(t)
	s.deploy(jobFlow)
	body := `{"flow": "job", "input": "` + strings.Repeat("x", 100<<10) + `"}`
	var calling sync.WaitGroup
	defer calling.Wait()
	for range callers {
		calling.Go(func() {
			answer, err := send(t.Context(), request{method: "POST", url: s.urls[0] + "/v1/runs?wait=1m", body: body})
			if err != nil || !answer.ok() {
				t.Errorf("a start was answered %s (%v)", answer, err)
			}
		})
	}
	eventually(t, "all to wait", func() bool { return t.Failed() || s.total(`segno_runs_started_total{flow="job"}`) == callers })
	s.workOnEachNode(func() {})
}
