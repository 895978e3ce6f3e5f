package worker

import (
	"context"
	"time"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
)

const (
	pollWait     = 10 * time.Second
	shortestPoll = 50 * time.Millisecond // a stopping server answers at once, which must not make the worker spin
)

// poll keeps one call waiting for tasks whenever slots are free.
func (s *shift) poll() {
	for s.claiming.Err() == nil {
		select {
		case <-s.claiming.Done():
		case <-s.slots.freed:
			if free := s.slots.beginPoll(); free > 0 {
				s.pollFor(free)
			}
		}
	}
}

func (s *shift) pollFor(free int) {
	began := time.Now()
	req := s.request(free, nil)
	req.Wait = protocol.Duration(pollWait)
	answer, err := s.await(req)
	if err != nil { // what it had claimed would otherwise wait for its leases to lapse
		ctx, cancel := context.WithTimeout(s.calling, lastWords)
		defer cancel()
		answer, _ = s.recall(ctx, req)
	}
	s.slots.endCall(free, nil, answer.Tasks)
	if len(answer.Tasks) == 0 && len(answer.Stale) == 0 {
		pause.For(s.claiming, shortestPoll-time.Since(began))
	}
}

// await makes a poll. At a stop it has the server end the poll, and hangs up only if that fails: a poll that is
// still on its way could claim tasks after the worker has gone.
func (s *shift) await(req protocol.WorkRequest) (protocol.WorkResponse, error) {
	polling, hangUp := context.WithCancel(s.calling)
	defer hangUp()
	defer context.AfterFunc(s.claiming, func() {
		defer hangUp()
		ctx, cancel := context.WithTimeout(polling, lastWords)
		defer cancel()
		for {
			if answer, err := s.recall(ctx, req); err != nil || len(answer.Tasks) > 0 || !pause.For(ctx, shortestPoll) {
				return
			}
		}
	})()
	return s.call(polling, req)
}

// recall ends a poll if it is waiting, and returns what it had claimed if not.
func (s *shift) recall(ctx context.Context, poll protocol.WorkRequest) (protocol.WorkResponse, error) {
	poll.Max, poll.Wait = 0, 0
	return s.callOnce(ctx, poll)
}
