package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// slots accounts for a worker's concurrency, and runs what it holds. A slot is free, reserved by a call that may
// bring a task, or held from the claim until the result is taken for sending. The slots of results pass straight
// to the call that carries them, so a parked poll can't starve it and no more than limit tasks ever run.
type slots struct {
	limit int
	base  context.Context
	do    execution

	freed    signal // there are free slots
	finished signal // there are results
	leased   signal // the length of a lease has changed

	mu        sync.Mutex
	jobs      map[string]*job // by token, until the server has the result
	results   []protocol.Result
	held      int
	reserved  int
	calls     int // those in flight that may bring tasks or carry results
	lease     time.Duration
	emptied   chan struct{} // set once claiming has stopped
	cancelled bool
	runners
}

type job struct {
	claim   protocol.Claim
	ctx     context.Context
	cancel  context.CancelCauseFunc
	renewAt time.Time // at first zero, since a repeated answer may bring a lease that is nearly over
	stale   bool
}

// signal wakes one waiter, now or when it next waits.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

const (
	maxBatchBytes  = protocol.MaxWorkBody / 4
	smallBatch     = 32  // results that are not worth sharing out
	resultOverhead = 256 // bytes around an output on the wire
)

func newSlots(base context.Context, limit int, do execution) *slots {
	s := &slots{
		limit: limit, base: base, do: do, jobs: map[string]*job{},
		freed: make(signal, 1), finished: make(signal, 1), leased: make(signal, 1),
	}
	s.freed.raise()
	return s
}

// beginPoll reserves the free slots. If there are any, endCall must follow.
func (s *slots) beginPoll() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	free := s.reserve()
	if free > 0 {
		s.calls++
	}
	return free
}

// beginReport takes a batch of results, and reserves their slots and the free ones. If there are results, endCall
// must follow.
func (s *slots) beginReport() (results []protocol.Result, reserved int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.results) == 0 {
		return nil, 0
	}
	// Equal shares keep both sides busy: the worker does one batch while the server commits the other.
	share := max(len(s.jobs)/reporters+1, smallBatch)
	n := batchLength(s.results[:min(len(s.results), share)])
	results = slices.Clone(s.results[:n])
	if s.results = slices.Delete(s.results, 0, n); len(s.results) > 0 {
		s.finished.raise()
	}
	s.held -= n
	s.calls++
	return results, s.reserve()
}

// batchLength says how many results fit one call: at least one.
func batchLength(results []protocol.Result) int {
	size := 0
	for i, result := range results {
		size += resultOverhead + len(result.Output)
		if result.Error != nil {
			size += len(`\u0000`) * len(result.Error.Message)
		}
		if i == protocol.MaxClaims || i > 0 && size > maxBatchBytes {
			return i
		}
	}
	return len(results)
}

func (s *slots) reserve() int {
	if s.emptied != nil {
		return 0
	}
	free := min(s.limit-s.held-s.reserved, protocol.MaxClaims)
	s.reserved += free
	return free
}

// endCall forgets what a call reported, starts what it claimed and frees the rest of its slots.
func (s *slots) endCall(reserved int, reported []protocol.Result, claims []protocol.Claim) {
	jobs := make([]job, len(claims))
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, result := range reported {
		delete(s.jobs, result.Token)
	}
	for i, claim := range claims {
		jobs[i].claim = claim
		s.hold(&jobs[i])
	}
	s.reserved -= reserved
	s.calls--
	if s.held+s.reserved < s.limit {
		s.freed.raise()
	}
	s.checkEmptied()
	s.summon()
}

func (s *slots) hold(j *job) {
	j.ctx, j.cancel = context.WithCancelCause(s.base)
	if s.cancelled {
		j.cancel(ErrStopped)
	}
	s.jobs[j.claim.Token] = j
	s.held++
	s.ready = append(s.ready, j)
	if lease := time.Duration(j.claim.Lease); lease != s.lease {
		s.lease = lease
		s.leased.raise()
	}
}

// stopClaiming returns a channel that is closed once nothing is held and no call is in flight.
func (s *slots) stopClaiming() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emptied = make(chan struct{})
	s.checkEmptied()
	return s.emptied
}

func (s *slots) checkEmptied() {
	if s.emptied != nil && s.held == 0 && s.calls == 0 {
		close(s.emptied)
	}
}

func (s *slots) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.jobs)
}

func (s *slots) cancelAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelled = true
	for _, j := range s.jobs {
		j.cancel(ErrStopped)
	}
}
