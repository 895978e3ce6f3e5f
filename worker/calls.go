package worker

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
)

// report sends results as they come. Each call asks for the next tasks too, and never waits for them.
func (s *shift) report() {
	for {
		select {
		case <-s.calling.Done():
			return
		case <-s.slots.finished:
			if results, reserved := s.slots.beginReport(); len(results) > 0 {
				s.slots.endCall(reserved, results, s.send(results, reserved))
			}
		}
	}
}

// send makes smaller calls if a proxy on the way takes less than the server would.
func (s *shift) send(results []protocol.Result, wanted int) []protocol.Claim {
	answer, err := s.call(s.calling, s.request(wanted, results))
	switch half := len(results) / 2; {
	case !errors.Is(err, protocol.TooLarge):
		return answer.Tasks
	case half > 0:
		return append(s.send(results[:half], 0), s.send(results[half:], wanted)...)
	case results[0].Error == nil:
		return s.send([]protocol.Result{{Token: results[0].Token, Error: tooLarge(results[0].Output)}}, wanted)
	}
	s.refused(err)
	return nil
}

func (s *shift) request(wanted int, results []protocol.Result) protocol.WorkRequest {
	req := protocol.WorkRequest{Worker: s.Name, Results: results}
	if wanted > 0 && s.claiming.Err() == nil {
		req.Queues, req.Max, req.Capacity = s.queues, wanted, s.Concurrency
		req.Request = s.requestPrefix + strconv.FormatUint(s.requests.Add(1), 36)
	}
	return req
}

// call repeats a request, under the same id, until it is answered or refused or ctx ends.
func (s *shift) call(ctx context.Context, req protocol.WorkRequest) (protocol.WorkResponse, error) {
	for failures := 0; ; failures++ {
		answer, err := s.callOnce(ctx, req)
		if err == nil || !protocol.Temporary(err) {
			return answer, err
		}
		delay := pause.Backoff(failures)
		if busy, ok := errors.AsType[*protocol.Error](err); ok {
			delay = max(delay, min(busy.RetryAfter, pollWait))
		}
		if !pause.For(ctx, delay) {
			return answer, err
		}
		if s.claiming.Err() != nil {
			req.Max = 0
		}
	}
}

// callOnce acts on all of the answer but its tasks.
func (s *shift) callOnce(ctx context.Context, req protocol.WorkRequest) (protocol.WorkResponse, error) {
	answer, err := s.source.Work(ctx, req)
	if err != nil {
		s.noteFailure(ctx, req, err)
		return protocol.WorkResponse{}, err
	}
	if s.unreachable.CompareAndSwap(true, false) {
		s.Log.Info("the server answers again")
	}
	if len(answer.Stale) > 0 {
		s.slots.cancelStale(answer.Stale)
	}
	if answer.Drain {
		s.stopClaiming()
	}
	return *answer, nil
}

func (s *shift) noteFailure(ctx context.Context, req protocol.WorkRequest, err error) {
	switch {
	case ctx.Err() != nil:
	case protocol.Temporary(err):
		if !s.unreachable.Swap(true) {
			s.Log.Warn("the server doesn't answer; the worker keeps its tasks and tries again", "error", err)
		}
	case len(req.Results) == 0 || !errors.Is(err, protocol.TooLarge):
		s.refused(err)
	}
}

func (s *shift) refused(err error) {
	s.stopCalling(fmt.Errorf("worker %s was refused: %w", s.Name, err))
	s.stopClaiming()
}
