package startup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// quickHook is how long a hook may take before heartbeats go out beside it, at most.
const quickHook = 50 * time.Millisecond

// session is one instance of a member.
type session struct {
	Member
	report protocol.MemberReport
	known  bool // to the coordinator

	subscribed bool
	providers  Providers // the last that a hook was given
	failures   map[string]string
}

func (s *session) run(ctx context.Context) error {
	living, end := context.WithCancelCause(ctx)
	defer end(nil)
	ownFault, err := s.follow(living, end)
	switch cause := context.Cause(living); {
	case ctx.Err() != nil:
		s.signOff(protocol.MemberStopped, "")
		return nil
	case cause != nil:
		ownFault, err = false, cause
	}
	end(err)
	if order, aborted := errors.AsType[abortError](err); aborted {
		s.tellFailures(order.Failures)
	} else if ownFault { // a stranger to the coordinator must not fail a start-up that it has no part in
		s.signOff(protocol.MemberFailed, err.Error())
	}
	return err
}

// abortError is the order to abort.
type abortError struct{ *protocol.MemberOrder }

func (e abortError) Error() string { return e.Reason }

func (abortError) Unwrap() error { return ErrAborted }

// follow carries out orders until something ends the session.
func (s *session) follow(ctx context.Context, end context.CancelCauseFunc) (ownFault bool, err error) {
	for {
		order, err := s.exchange(ctx, s.report)
		if err != nil {
			return false, err
		}
		if s.known = true; order.Do == protocol.DoWait {
			continue
		}
		stop := s.beatMeanwhile(ctx, end)
		state, err := s.carryOut(ctx, order)
		stop()
		if err != nil {
			return true, err
		}
		s.report.State, s.report.Seen = state, order.Digest
	}
}

func (s *session) carryOut(ctx context.Context, order *protocol.MemberOrder) (protocol.MemberState, error) {
	s.tellFailures(order.Failures)
	if s.subscribed && order.Do != protocol.DoStandby && !maps.EqualFunc(s.providers, order.Providers, slices.Equal) {
		if s.providers = order.Providers; s.Changed != nil {
			s.Changed(maps.Clone(s.providers))
		}
	}
	switch order.Do {
	case protocol.DoSubscribe:
		return protocol.MemberSubscribed, s.connect(ctx, "subscribing", s.Subscribe, order.Providers)
	case protocol.DoStart:
		if s.Start == nil {
			return "", errors.New("it is defined as a plain program, but speaks the protocol: take ready or plain out of its definition")
		}
		return protocol.MemberRunning, s.connect(ctx, "starting", s.Start, order.Providers)
	case protocol.DoProduce:
		return protocol.MemberProducing, begin(ctx, "producing", s.Produce)
	case protocol.DoConsume:
		return protocol.MemberConsuming, begin(ctx, "consuming", s.Consume)
	case protocol.DoRun:
		return protocol.MemberRunning, nil
	case protocol.DoStandby:
		if order.Digest != s.report.Seen {
			s.Log.Info("standing by", "reason", order.Reason)
		}
		return s.report.State, nil
	}
	return "", fmt.Errorf("it was told to %q, which this version doesn't know", order.Do)
}

func (s *session) connect(ctx context.Context, what string, hook func(context.Context, Providers) error, providers Providers) error {
	if s.subscribed, s.providers = true, providers; hook == nil {
		return nil
	}
	return begin(ctx, what, func(ctx context.Context) error { return hook(ctx, maps.Clone(providers)) })
}

func begin(ctx context.Context, what string, hook func(context.Context) error) error {
	if hook == nil {
		return nil
	}
	if err := hook(ctx); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

func (s *session) tellFailures(failures []Failure) {
	earlier := s.failures
	s.failures = make(map[string]string, len(failures))
	for _, failure := range failures {
		if s.failures[failure.Member] = failure.Reason; s.Failed != nil && earlier[failure.Member] != failure.Reason {
			s.Failed(failure)
		}
	}
}

// beatMeanwhile shows that the member lives while a hook takes long, and ends the hook's context on an abort.
func (s *session) beatMeanwhile(ctx context.Context, end context.CancelCauseFunc) (stop func()) {
	beating, cancel := context.WithCancel(ctx)
	report, ended := s.report, make(chan struct{})
	report.Busy = true
	timer := time.AfterFunc(quickHook, func() {
		defer close(ended)
		for beating.Err() == nil {
			if _, err := s.exchange(beating, report); err != nil && beating.Err() == nil {
				end(err)
			}
		}
	})
	return func() {
		if cancel(); !timer.Stop() {
			<-ended
		}
	}
}
