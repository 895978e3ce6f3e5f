package simulator

import (
	"fmt"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

// What generated flows call and pull from.
const service = "svc"

var queues = []string{"q0", "q1", "q2", completionQueue}

// worker keeps a call going to each node, and makes another when it has a result.
type worker struct {
	*world
	name   string
	queues []string
	home   *node // for a server's own worker, which makes its HTTP calls, publishes, and dies with it
	jobs   []*job
	calls  map[*node]int    // under way
	repeat map[*node]string // the id of a call whose answer did not come

	delivered map[string]int // how often each request has reached a node
}

// job is a claim that a worker has heard of.
type job struct {
	protocol.Claim
	result  *protocol.Result // once it has one to report
	sending bool
	silent  bool // it is not renewed
}

func (w *world) startWorkers() {
	w.addWorker("worker0", nil, queues)
	w.addWorker(pooled, nil, queues[w.IntN(len(queues)):])
	for _, n := range w.nodes {
		w.addWorker(n.name, n, []string{protocol.CallQueue(service), protocol.PublishQueue})
	}
}

func (w *world) addWorker(name string, home *node, queues []string) {
	added := &worker{world: w, name: name, home: home, queues: queues, calls: map[*node]int{}, repeat: map[*node]string{}, delivered: map[string]int{}}
	w.workers = append(w.workers, added)
	for _, n := range w.nodes {
		added.call(n)
	}
}

func (w *worker) call(n *node) {
	req := protocol.WorkRequest{Worker: w.name, Request: w.repeat[n], Queues: w.queues}
	if delete(w.repeat, n); req.Request == "" {
		req.Request = fmt.Sprint("r", w.unique())
	}
	if w.home == nil || w.home == n {
		req.Max = 1 + w.IntN(4)
	}
	if w.calls[n] == 0 || w.chance(0.3) {
		req.Wait = protocol.Duration(w.lease / 3)
	}
	reported := w.addJobs(&req, n)
	if req.Max+len(req.Results)+len(req.Renew) == 0 {
		w.callAgain(n, time.Second)
		return
	}
	w.calls[n]++
	sent := w.now
	request[*engine.WorkCall]{
		to: n, wait: time.Duration(req.Wait),
		call: func(core *engine.Core) (*engine.WorkCall, error) {
			w.delivered[req.Request]++
			return core.WorkCall(req)
		},
		witness: func(call *engine.WorkCall) {
			w.audit.workAnswered(n, &req, sent, call)
			w.checkDrain(&req, call)
		},
		hear: func(call *engine.WorkCall, answered bool) {
			w.calls[n]--
			for _, j := range reported {
				j.sending = false
			}
			if answered && w.take(call, reported) {
				w.callAgain(n, w.pauseAfter(&req, call))
			} else {
				w.repeat[n] = req.Request
				w.callAgain(n, time.Second/2)
			}
		},
	}.send()
}

// addJobs puts into a call the results and renewals that belong at its node, and returns the jobs that it reports.
func (w *worker) addJobs(req *protocol.WorkRequest, n *node) (reported []*job) {
	for _, j := range w.jobs {
		switch {
		case j.sending || w.route(j.Run.Shard()) != n:
		case j.result != nil:
			j.sending, reported, req.Results = true, append(reported, j), append(req.Results, *j.result)
		case !j.silent:
			req.Renew = append(req.Renew, j.Token)
		}
	}
	return reported
}

// pauseAfter is mostly short. A long one lets work pile up in the queues.
func (w *worker) pauseAfter(req *protocol.WorkRequest, call *engine.WorkCall) time.Duration {
	if answer, _ := call.Result(); req.Max == 0 || answer.Drain {
		return time.Second / 2
	}
	return w.upTo(pick(w.Rand, 0, 0, time.Second/10, time.Second))
}

func (w *worker) callAgain(n *node, pause time.Duration) {
	if w.calls[n] > 0 {
		return
	}
	w.calls[n]++
	w.after(pause, func() {
		w.calls[n]--
		w.call(n)
	})
}

// take acts on an answer, and reports false if that is an error.
func (w *worker) take(call *engine.WorkCall, reported []*job) bool {
	answer, err := call.Result()
	if err != nil {
		return false
	}
	w.jobs = slices.DeleteFunc(w.jobs, func(j *job) bool {
		if slices.Contains(reported, j) {
			return !w.fault("a repeated result", w.badWorker)
		}
		if slices.Contains(answer.Stale, j.Token) {
			j.silent = true
			return w.chance(0.3) // most work can't be stopped
		}
		return false
	})
	for _, claim := range answer.Tasks {
		if a := w.audit.byToken[claim.Token]; a != nil && !a.begun {
			a.begun = true
			w.begin(&job{Claim: claim})
		}
	}
	return true
}

func (w *worker) begin(j *job) {
	duration := w.upTo(pick(w.Rand, 0, time.Second/2, time.Second/2, 3*time.Second))
	switch {
	case w.fault("a lost result", w.badWorker/3):
		return
	case w.fault("a late result", w.badWorker/3):
		duration, j.silent = w.lease+w.upTo(3*time.Second), true
	case w.fault("slow work", w.badWorker/2):
		duration = w.upTo(2 * w.lease)
		w.after(w.upTo(2*duration), func() { j.silent = true })
	}
	w.jobs = append(w.jobs, j)
	var sent *protocol.Result
	if j.getsAReply() && w.chance(0.9) { // otherwise the sending fails, or the service answers at once
		sent = w.handOff(j, duration)
	}
	w.after(duration, func() {
		if !slices.Contains(w.jobs, j) {
			return
		}
		if j.result = sent; sent == nil {
			j.result = w.resultOf(j)
			w.audit.byToken[j.Token].result = j.result
		}
		w.call(w.route(j.Run.Shard()))
	})
}

func (w *worker) resultOf(j *job) *protocol.Result {
	result, finalError := &protocol.Result{Token: j.Token}, w.finalError
	if w.audit.byToken[j.Token].task.guarded || j.Reason == protocol.ReasonCompensate { // the run lives on, to more purpose
		finalError *= 3
	}
	switch {
	case w.fault("a task's error", w.taskError):
		result.Error = &protocol.Failure{Code: "BUSY", Message: fmt.Sprint(w.unique())}
	case w.fault("a task's final error", finalError):
		result.Error = &protocol.Failure{Code: "REFUSED", Message: fmt.Sprint(w.unique()), Final: true}
	case w.fault("an unusable output", w.finalError/10):
		result.Output = protocol.JSON("{")
	default:
		result.Output = w.output()
	}
	return result
}

// output is like no other, so that the history shows whose it is.
func (w *world) output() protocol.JSON {
	return fmt.Appendf(nil, `{"outcome":"%s","n":%d}`, pick(w.Rand, "A", "A", "A", "B", "B", "B", "C"), w.unique())
}
