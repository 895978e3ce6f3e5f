package engine

import (
	"container/list"
	"hash/fnv"
	"io"
	"math"
	"slices"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// WorkCall is a worker's call.
type WorkCall struct {
	call
	core          *Core
	worker        string
	request       uint64 // 0 if it can't be repeated
	queues        []string
	max, capacity int
	worstRank     int32 // that it may claim. A call that waits takes any
	waits         bool
	results       []report
	renew         []report
	places        []*list.Element // in each of its queues, while parked

	tasks    []protocol.Claim
	attempts []attempt // of tasks
	bytes    int
	stale    []string
	repeated []string
	lost     []attempt // that it didn't ask about
	drain    bool
}

// report is a token from a worker, with its result if it has one.
type report struct {
	attempt
	token  string
	result machine.Result
}

// WorkCall makes a worker's call. If req.Wait is set, the call waits for tasks until it is withdrawn.
func (c *Core) WorkCall(req protocol.WorkRequest) (*WorkCall, error) {
	if err := CheckWork(&req); err != nil {
		return nil, err
	}
	w := &WorkCall{
		call: newCall(), core: c, worker: req.Worker, request: RequestHash(&req), queues: req.Queues,
		max: min(req.Max, protocol.MaxClaims), capacity: req.Capacity, worstRank: math.MaxInt32, waits: req.Wait > 0 && req.Max > 0,
		results: make([]report, 0, len(req.Results)), renew: make([]report, 0, len(req.Renew)),
	}
	w.runs = make([]protocol.RunID, 0, len(req.Results))
	mac := c.signer.take()
	defer c.signer.giveBack(mac)
	for _, result := range req.Results {
		if a, ok := mac.verify(result.Token); ok {
			w.results, w.runs = append(w.results, report{a, result.Token, judge(result)}), append(w.runs, a.run)
			w.size += len(result.Output)
		} else {
			w.stale = append(w.stale, result.Token)
		}
	}
	for _, token := range req.Renew {
		if a, ok := mac.verify(token); ok {
			w.renew = append(w.renew, report{attempt: a, token: token})
		} else {
			w.stale = append(w.stale, token)
		}
	}
	return w, nil
}

// RequestHash identifies a work call among its repeats. It is 0 for a call with no request id.
func RequestHash(req *protocol.WorkRequest) uint64 {
	if req.Request == "" {
		return 0
	}
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, req.Worker+"\x00"+req.Request)
	return max(hash.Sum64(), 1)
}

func judge(result protocol.Result) machine.Result {
	if result.Sent {
		return machine.Result{Sent: true}
	}
	if result.Error != nil {
		return machine.Result{Error: clipped(result.Error)}
	}
	if err := checkPayload("the output", result.Output); err != nil {
		return machine.Result{Error: &protocol.Failure{Code: protocol.CodeInvalidOutput, Message: err.Error()}, Unusable: true}
	}
	return machine.Result{Output: result.Output}
}

// Result returns the answer.
func (w *WorkCall) Result() (*protocol.WorkResponse, error) {
	if w.err != nil {
		return nil, w.err
	}
	mac := w.core.signer.take()
	defer w.core.signer.giveBack(mac)
	for i, a := range w.attempts {
		w.tasks[i].Token, w.tasks[i].Lease = mac.sign(a), protocol.Duration(w.core.config.Lease)
	}
	stale := w.stale
	for _, a := range w.lost {
		stale = append(stale, mac.sign(a))
	}
	slices.Sort(stale)
	return &protocol.WorkResponse{Tasks: w.tasks, Stale: slices.Compact(stale), Repeated: w.repeated, Drain: w.drain}, nil
}

func (w *WorkCall) apply(c *Core) {
	foreign := func(r report) bool { return !c.shards.Has(r.run) }
	if slices.ContainsFunc(w.results, foreign) || slices.ContainsFunc(w.renew, foreign) {
		w.err = ErrNotOwner
		c.answer(w)
		return
	}
	for i := range w.results {
		c.report(w, &w.results[i])
	}
	for _, r := range w.renew {
		reported := func(other report) bool { return other.attempt == r.attempt }
		if !c.leases.renew(r.attempt, w.worker, c.leaseEnd()) && !slices.ContainsFunc(w.results, reported) {
			w.stale = append(w.stale, r.token)
		}
	}
	c.polls, c.renewed = append(c.polls, w), c.renewed || len(w.renew) > 0
}

func (c *Core) report(w *WorkCall, r *report) {
	run, err := c.run(r.run)
	if err != nil {
		w.stale = append(w.stale, r.token)
		return
	}
	before := run.LastSeq
	taken := c.begin(run, w.worker).Report(machine.Attempt{Node: r.node, Claim: r.claim}, r.result)
	c.end(run)
	if !taken {
		w.stale = append(w.stale, r.token)
		return
	}
	if run.LastSeq == before && !r.result.Sent {
		c.markDirty(run) // an error after a lapsed lease is noted without an event
		w.repeated = append(w.repeated, r.token)
	}
	if len(c.workers) > 0 {
		c.forgetLoss(w.worker, r.attempt)
	}
}
