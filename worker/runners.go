package worker

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

// execution does a claim's work, and calls finish once.
type execution func(ctx context.Context, claim *protocol.Claim, finish func(protocol.Result))

// runners are the goroutines that run jobs, guarded by the slots' lock. Each that takes a job summons another if
// more are ready. So slow jobs all get a goroutine at once, while a batch of quick ones is done by a few warm ones.
type runners struct {
	ready    []*job
	idle     []signal
	summoned bool // one is on its way to the ready jobs
	closed   bool
}

func (s *slots) summon() {
	if len(s.ready) == 0 || s.summoned {
		return
	}
	s.summoned = true
	if last := len(s.idle) - 1; last >= 0 {
		s.idle[last].raise()
		s.idle = s.idle[:last]
	} else {
		go s.runJobs()
	}
}

func (s *slots) runJobs() {
	wake, finish := make(signal, 1), s.finish
	for j := s.next(wake, true); j != nil; j = s.next(wake, false) {
		s.do(j.ctx, &j.claim, finish)
		j.cancel(nil)
	}
}

// next waits for a job, and returns nil once the slots are closed.
func (s *slots) next(wake signal, summoned bool) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; !s.closed; summoned = true {
		if summoned {
			s.summoned = false
		}
		if len(s.ready) > 0 {
			j := s.ready[0]
			s.ready[0], s.ready = nil, s.ready[1:]
			s.summon()
			s.announceResults()
			return j
		}
		s.idle = append(s.idle, wake)
		s.mu.Unlock()
		<-wake
		s.mu.Lock()
	}
	return nil
}

func (s *slots) finish(result protocol.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results = append(s.results, result)
	s.announceResults()
}

// announceResults waits until every job has begun, which takes microseconds and makes one batch of quick tasks.
func (s *slots) announceResults() {
	if len(s.ready) == 0 && len(s.results) > 0 {
		s.finished.raise()
	}
}

// close cancels what still runs, and ends the goroutines.
func (s *slots) close() {
	s.cancelAll()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, wake := range s.idle {
		wake.raise()
	}
}
