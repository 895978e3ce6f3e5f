package startup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
)

const (
	signOffTimeout = 2 * time.Second
	// longestPause keeps a member's return well within the silence that a restarted coordinator allows it.
	longestPause = time.Second
)

// exchange sends a report until it is answered. The order to abort is an error.
func (s *session) exchange(ctx context.Context, report protocol.MemberReport) (*protocol.MemberOrder, error) {
	running := report.State == protocol.MemberRunning
	var since time.Time
	for failures := 0; ; failures++ {
		order, err := s.Coordinator.ReportMember(ctx, report)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err == nil && order.Do == protocol.DoAbort:
			return nil, abortError{order}
		case err == nil:
			if failures > 0 {
				s.Log.Info("the coordinator answers")
			}
			return order, nil
		case errors.Is(err, protocol.NotFound) && s.known:
			return nil, abortError{&protocol.MemberOrder{Do: protocol.DoAbort, Reason: err.Error()}}
		// A stack may be defined after its members have started, and a refused token is no reason to stop serving.
		case !protocol.Temporary(err) && !errors.Is(err, protocol.NotFound) && (!running || !errors.Is(err, protocol.Unauthorized)):
			return nil, err
		case failures == 0:
			since = time.Now()
			s.Log.Warn("waiting for the coordinator", "error", err)
		}
		left := s.Patience - time.Since(since)
		switch {
		case running:
			left = longestPause
		case left <= 0 && errors.Is(err, protocol.NotFound):
			return nil, fmt.Errorf("gave up after %v: %w", s.Patience, err)
		case left <= 0:
			return nil, fmt.Errorf("%w; gave up after %v: %w", ErrUnreachable, s.Patience, err)
		}
		pause.For(ctx, min(pause.Backoff(failures), longestPause, left))
	}
}

// signOff tries once: a coordinator that misses it notices the silence.
func (s *session) signOff(state protocol.MemberState, cause string) {
	ctx, cancel := context.WithTimeout(context.Background(), signOffTimeout)
	defer cancel()
	s.report.State, s.report.Error = state, cause
	if order, err := s.Coordinator.ReportMember(ctx, s.report); err == nil && state == protocol.MemberFailed {
		s.tellFailures(order.Failures)
	}
}
