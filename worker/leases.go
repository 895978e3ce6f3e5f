package worker

import (
	"time"

	"github.com/segno-flow/segno/protocol"
)

const maxBeat = time.Second // also how soon a full worker hears of a cancellation

// renew keeps the leases of what the worker holds. After a failed call it tries again at the next beat.
func (s *shift) renew() {
	beat := time.NewTicker(maxBeat)
	defer beat.Stop()
	for {
		select {
		case <-s.calling.Done():
			return
		case <-s.slots.leased:
			beat.Reset(s.slots.beat())
		case now := <-beat.C:
			due, full := s.slots.dueForRenewal(now)
			if len(due) == 0 && !full {
				continue
			}
			if _, err := s.callOnce(s.calling, protocol.WorkRequest{Worker: s.Name, Renew: due}); err == nil {
				s.slots.renewed(due, now)
			}
		}
	}
}

func (s *slots) beat() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return min(max(s.lease/6, time.Millisecond), maxBeat)
}

// dueForRenewal also reports whether tasks are held with no poll waiting, through which news of them could come.
func (s *slots) dueForRenewal(now time.Time) (tokens []string, full bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for token, j := range s.jobs {
		if !j.stale && !now.Before(j.renewAt) {
			tokens = append(tokens, token)
		}
	}
	return tokens, s.held > 0 && s.calls == 0
}

func (s *slots) renewed(tokens []string, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, token := range tokens {
		if j := s.jobs[token]; j != nil {
			j.renewAt = at.Add(time.Duration(j.claim.Lease) / 4)
		}
	}
}

func (s *slots) cancelStale(tokens []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, token := range tokens {
		if j := s.jobs[token]; j != nil {
			j.stale = true
			j.cancel(ErrStale)
		}
	}
}
