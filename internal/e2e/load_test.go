package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

// loadFlow has each way of completing a task. A crash may use up attempts, so there are plenty.
const loadFlow = `flow load
customer approve
worker   prepare(queue = "load", retries = 100, backoff = 10ms)
sync     charge(call = "POST bank/charges", input = ` + "`input`" + `, retries = 100, backoff = 10ms)
async    notify(queue = "load", retries = 100, backoff = 10ms)
worker   ship(queue = "load", retries = 100, backoff = 10ms)
prepare.next(notify).next(charge).next(ship, dependsOn = notify).next(approve)
`

const (
	loadCustomers = 16
	loadWorkers   = 3
	attemptLimit  = 3 * time.Second // a server that is silent for this long is passed over
)

// load is customers, workers and a service that keep any number of servers busy, and keep a ledger. Whoever gets no
// clear answer sends the same request to the next server.
type load struct {
	*ledger
	service *httptest.Server
	api     *api

	stopCustomers, stopWorkers func()
}

func newLoad(t *testing.T) *load {
	l := &load{ledger: newLedger(t)}
	l.service = httptest.NewServer(http.HandlerFunc(l.charge))
	t.Cleanup(l.service.Close)
	return l
}

// serveArgs are what each server needs for this load.
func (l *load) serveArgs() []string {
	return []string{"--service", "bank=" + l.service.URL, "--lease", "1s"}
}

func (l *load) start(a *api) {
	l.api = a
	a.deploy(loadFlow)
	l.stopCustomers, l.stopWorkers = l.repeat(loadCustomers, l.customer), l.repeat(loadWorkers, l.worker)
}

// finish lets the runs that were started end, and audits them.
func (l *load) finish() {
	l.t.Helper()
	l.stopCustomers()
	l.audit(l.api, l.stopWorkers)
}

// repeat calls round over and over in several goroutines. Stopping waits for the rounds that have begun.
func (l *load) repeat(goroutines int, round func()) (stop func()) {
	ctx, cancel := context.WithCancel(l.t.Context())
	var all sync.WaitGroup
	for range goroutines {
		all.Go(func() {
			for ctx.Err() == nil && !l.t.Failed() {
				round()
			}
		})
	}
	stop = func() { cancel(); all.Wait() }
	l.t.Cleanup(stop)
	return stop
}

// insist sends a request until some server gives it a clear answer, and decodes that if it is a success.
func (l *load) insist(method, path, body string, into any) response {
	deadline := time.Now().Add(patience)
	for tick := time.Tick(5 * time.Millisecond); l.t.Context().Err() == nil; {
		ctx, cancel := context.WithTimeout(l.t.Context(), attemptLimit)
		answer, err := send(ctx, request{method: method, url: l.api.url(path), body: body})
		cancel()
		if err == nil && answer.ok() {
			if err := json.Unmarshal(answer.body, into); err != nil {
				l.t.Errorf("%s %s: %v in %s", method, path, err, answer)
			}
		}
		if err == nil && answer.status != int(protocol.Unavailable) && answer.status != int(protocol.Overloaded) {
			return answer
		}
		if (<-tick).After(deadline) {
			l.t.Errorf("%s %s had no clear answer for %s: %v %s", method, path, patience, err, answer)
			break
		}
	}
	return response{}
}

// require is insist for a request that no server may refuse.
func (l *load) require(method, path, body string, into any) bool {
	answer := l.insist(method, path, body, into)
	if !answer.ok() && l.t.Context().Err() == nil {
		l.t.Errorf("%s %s %s: %s", method, path, body, answer)
	}
	return answer.ok()
}

func quoted(text string) string { return strconv.Quote(text) }

// customer starts a run twice under one key, and completes its customer task twice with different answers.
func (l *load) customer() {
	var r protocol.Run
	key := rand.Text()
	for range 2 {
		if !l.require("POST", "/v1/runs", fmt.Sprintf(`{"flow": "load", "key": %q, "input": %[1]q}`, key), &r) {
			return
		}
		l.started(key, r.ID)
	}
	path := "/v1/runs/" + r.ID.String()
	for deadline := time.Now().Add(patience); r.Tasks["approve"].Status != protocol.TaskOpen; {
		if r = (protocol.Run{}); l.t.Failed() || !l.require("GET", path+"?wait=20ms", "", &r) {
			return
		}
		if r.Status.Ended() || time.Now().After(deadline) {
			l.t.Errorf("run %s never came to its customer: %+v", r.ID, r)
			return
		}
	}
	l.approve(r.ID, path)
}

func (l *load) approve(id protocol.RunID, path string) {
	first, second := quoted(rand.Text()), quoted(rand.Text())
	complete := func(output string) response {
		return l.insist("POST", path+"/tasks/approve/complete", `{"output": `+output+`}`, new(protocol.Run))
	}
	switch answer := complete(first); {
	case answer.ok(), answer.status == int(protocol.Conflict):
		// A conflict can only mean that it was taken and the answer was lost, so the audit expects it all the same.
		l.completed(taskOf{id, "approve"}, first)
	case answer.status != 0:
		l.t.Errorf("completing run %s: %s", id, answer)
	}
	if complete(second).ok() {
		l.completed(taskOf{id, "approve"}, second)
	}
}

// worker claims some tasks, and reports a unique output for each.
func (l *load) worker() {
	var claimed, reported protocol.WorkResponse
	name := rand.Text()
	claim := fmt.Sprintf(`{"worker": %q, "request": "1", "queues": ["load"], "max": 8, "wait": "100ms"}`, name)
	if !l.require("POST", "/v1/work", claim, &claimed) || len(claimed.Tasks) == 0 {
		return
	}
	report := protocol.WorkRequest{Worker: name}
	for _, task := range claimed.Tasks {
		report.Results = append(report.Results, protocol.Result{Token: task.Token, Output: protocol.JSON(quoted(rand.Text()))})
	}
	body, _ := json.Marshal(report) // all of it is plain text
	if !l.require("POST", "/v1/work", string(body), &reported) {
		return
	}
	for i, task := range claimed.Tasks {
		if output := string(report.Results[i].Output); slices.Contains(reported.Stale, task.Token) {
			l.stale(output)
		} else {
			l.completed(taskOf{task.Run, task.Task}, output)
		}
	}
}

// charge is the service. It answers with the idempotency key that it was given.
func (l *load) charge(w http.ResponseWriter, r *http.Request) {
	var runKey string
	if err := json.UnmarshalRead(r.Body, &runKey); err != nil { // the caller died while it was sending
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	key := r.Header.Get("Idempotency-Key")
	l.called(runKey, key)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, quoted(key))
}
