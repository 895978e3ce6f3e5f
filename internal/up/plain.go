package up

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"

	"github.com/segno-flow/segno/internal/stackfile"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/startup"
)

// deputy reports for a plain program. It leaves the last report to the slot, which knows how the process ended.
type deputy struct {
	protocol.Coordinator
	ran func()
}

func (d deputy) ReportMember(ctx context.Context, report protocol.MemberReport) (*protocol.MemberOrder, error) {
	if report.State == protocol.MemberStopped || report.State == protocol.MemberFailed {
		return &protocol.MemberOrder{Do: protocol.DoAbort}, nil
	}
	order, err := d.Coordinator.ReportMember(ctx, report)
	if err == nil && order.Do == protocol.DoRun {
		d.ran()
	}
	return order, err
}

// plainRun is one run of a program that doesn't speak the protocol.
type plainRun struct {
	*slot
	tag      string
	child    *child // nil until it is started
	unready  error  // the probe's last complaint
	startErr error
	leave    context.CancelFunc
	watched  bool
}

// runPlain starts a plain program when its needs run, and reports for it until it ends.
func (s *slot) runPlain(ctx context.Context, tag string) (end ending) {
	living, leave := context.WithCancel(ctx)
	defer leave()
	r := &plainRun{slot: s, tag: tag, leave: leave}
	err := startup.Run(living, startup.Member{
		Stack: s.File.Name, Name: s.member, Instance: tag, Address: s.program.Address, Start: r.start,
		Coordinator: deputy{s.Coordinator, r.ran}, Patience: math.MaxInt64, Log: slog.New(slog.DiscardHandler),
	})
	if r.unready != nil && (err != nil || !s.interrupted()) {
		s.note(s.label, "is not ready: %v", r.unready)
	}
	if errors.Is(err, startup.ErrAborted) && s.stackHasEnded(ctx) {
		<-ctx.Done() // its consumers go first
	}
	if r.child != nil {
		end = s.finish(r.child)
	}
	if r.startErr != nil {
		return s.unstarted(r.startErr)
	} else if err != nil {
		return ending{errors.Unwrap(err).Error(), true}
	}
	return end
}

func (s *slot) stackHasEnded(ctx context.Context) bool {
	view, err := s.Coordinator.Stack(ctx, protocol.StackRequest{Name: s.File.Name})
	return errors.Is(err, protocol.NotFound) || err == nil && view.Status == protocol.StackFailed
}

func (r *plainRun) start(ctx context.Context, providers startup.Providers) error {
	if r.windingUp.Err() != nil {
		r.leave()
		return ctx.Err()
	}
	r.enter(occupied)
	env, ready := r.environment(r.tag, providers), r.program.Ready
	if len(r.program.Command) > 0 {
		if r.startErr = r.checkVacancy(ctx, env); r.startErr == nil && ctx.Err() == nil {
			r.child, r.startErr = r.launch(env)
		}
		if r.child == nil {
			return cmp.Or(r.startErr, ctx.Err())
		}
	}
	switch ready.After {
	case stackfile.AfterStart:
		return nil
	case stackfile.AfterExit:
		return r.awaitSuccess(ctx)
	}
	r.leaveOnExit()
	r.unready = r.awaitReady(ctx, env)
	return ctx.Err()
}

func (r *plainRun) awaitSuccess(ctx context.Context) error {
	select {
	case <-r.child.Done():
		if endingOf(r.child.Wait()).failed {
			r.leave()
		} else {
			r.finish(r.child)
			r.child = nil
		}
	case <-ctx.Done():
	}
	return ctx.Err()
}

// ran is called whenever the coordinator confirms that the program runs.
func (r *plainRun) ran() {
	if r.child == nil && r.phase() != finished {
		r.enter(finished) // there is no process to wait for
	}
	r.leaveOnExit()
}

func (r *plainRun) leaveOnExit() {
	if c := r.child; c != nil && !r.watched {
		r.watched = true
		go func() {
			<-c.Done()
			r.leave()
		}()
	}
}
