package worker

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// shift is one call of Run. Three kinds of loop call the source, so that none waits behind another: one polls,
// some report results, and one renews leases.
type shift struct {
	Options
	source   protocol.WorkSource
	handlers map[route]handler
	queues   []string
	slots    *slots

	requestPrefix string // sets this shift's request ids apart from those of an earlier one with the same name
	requests      atomic.Uint64
	unreachable   atomic.Bool

	claiming     context.Context // ends when no more tasks are wanted
	stopClaiming context.CancelFunc
	calling      context.Context // ends with the shift; its cause is a refusal, if there was one
	stopCalling  context.CancelCauseFunc
}

const (
	reporters = 2               // one batch is on its way while the next is gathered
	lastWords = 2 * time.Second // for the calls that a stopping worker still makes
)

func newShift(ctx context.Context, source protocol.WorkSource, options Options, handlers map[route]handler) *shift {
	s := &shift{Options: options, source: source, handlers: handlers, requestPrefix: rand.Text()[:10]}
	for at := range handlers {
		s.queues = append(s.queues, at.queue)
	}
	slices.Sort(s.queues)
	s.queues = slices.Compact(s.queues)
	lasting := context.WithoutCancel(ctx)
	s.slots = newSlots(lasting, options.Concurrency, s.do)
	s.claiming, s.stopClaiming = context.WithCancel(ctx)
	s.calling, s.stopCalling = context.WithCancelCause(lasting)
	return s
}

func (s *shift) run(ctx context.Context) error {
	var loops sync.WaitGroup
	loops.Go(s.poll)
	loops.Go(s.renew)
	for range reporters {
		loops.Go(s.report)
	}
	err := s.awaitEnd(ctx)
	s.stopCalling(nil)
	loops.Wait()
	s.slots.close()
	return err
}

func (s *shift) awaitEnd(ctx context.Context) error {
	<-s.claiming.Done()
	emptied := s.slots.stopClaiming()
	stopped := ctx.Done() // a drain has no time limit
	var graceOver, giveUp <-chan time.Time
	for {
		select {
		case <-emptied:
			return context.Cause(s.calling)
		case <-s.calling.Done():
			return context.Cause(s.calling)
		case <-stopped:
			stopped, graceOver = nil, time.After(s.Grace)
		case <-graceOver:
			s.slots.cancelAll()
			giveUp = time.After(lastWords)
		case <-giveUp:
			return fmt.Errorf("worker %s stopped with %d tasks unreported: they are handed out again when their leases lapse",
				s.Name, s.slots.count())
		}
	}
}
