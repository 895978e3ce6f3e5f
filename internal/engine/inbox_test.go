package engine

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/sqlite"
	"github.com/segno-flow/segno/protocol"
)

// turnstile is a store in which, once it is closed, each commit waits to be let through.
type turnstile struct {
	store.Store
	closed  bool
	arrived chan struct{}
	leave   chan error
}

func (s *turnstile) Commit(ctx context.Context, batch *store.Batch) error {
	if s.closed {
		s.arrived <- struct{}{}
		if err := <-s.leave; err != nil {
			s.closed = false
			return err
		}
	}
	return s.Store.Commit(ctx, batch)
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func isAnswered(call Call) bool {
	select {
	case <-call.Done():
		return true
	default:
		return false
	}
}

func TestBehindAHeldStoreStartsAreRefusedAndAResultOvertakesThem(t *testing.T) {
	t.Parallel()
	st := &turnstile{Store: sure(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "segno.db"))), arrived: make(chan struct{}), leave: make(chan error)}
	defer st.Close()
	e := sure(Open(t.Context(), st, Config{}))
	defer e.Close()
	sure(e.Deploy(t.Context(), protocol.DeployRequest{Source: "flow f\nworker a\na"}))
	run := sure(e.Start(t.Context(), protocol.StartRequest{Flow: "f"}))
	claim := sure(e.Work(t.Context(), protocol.WorkRequest{Queues: []string{"a"}, Max: 1})).Tasks[0]
	e.order(func() { st.closed = true })
	_ = e.submit(CensusCall())
	<-st.arrived
	defer func() { st.leave <- errors.New("the test is over") }()

	// The same input each time, so that the test needs no memory for them.
	start := protocol.StartRequest{Flow: "f", Input: protocol.JSON(`"` + strings.Repeat("x", 100<<10) + `"`)}
	var accepted []Call
	var err error
	for err == nil && len(accepted) < 10_000 {
		call := sure(StartCall(start, ""))
		if err = e.submit(call); err == nil {
			accepted = append(accepted, call)
		}
	}
	refusal, _ := errors.AsType[*protocol.Error](err)
	if refusal == nil || refusal.Kind != protocol.Overloaded || refusal.RetryAfter == 0 || len(accepted) < 1024 {
		t.Fatalf("after %d starts came %v", len(accepted), err)
	}
	result := sure(e.core.WorkCall(protocol.WorkRequest{Results: []protocol.Result{{Token: claim.Token, Output: start.Input}}}))
	if err := errors.Join(e.submit(result), e.submit(Withdraw(accepted[0]))); err != nil {
		t.Fatal(err)
	}
	for range 2 { // the commit that was held, and the next
		st.leave <- nil
		<-st.arrived
	}
	if !isAnswered(result) || !isAnswered(accepted[0]) || isAnswered(accepted[len(accepted)/2]) {
		t.Error("one commit should take the result and only the first of the starts")
	}
	if status := sure(e.View(t.Context(), run.ID)).Status; status != protocol.Completed {
		t.Errorf("the run is %s", status)
	}
	if err := e.submit(sure(StartCall(start, ""))); err != nil {
		t.Errorf("there is room again, but: %v", err)
	}
}

func TestTheInboxTakesTensOfThousandsOfSmallCallsButNotAnyNumber(t *testing.T) {
	t.Parallel()
	for _, call := range []Call{sure(StartCall(protocol.StartRequest{Flow: "f"}, "")), WatchCall(1)} {
		var in inbox
		count := 0
		for count < 1<<20 && in.add(call) == nil {
			count++
		}
		if count < 60_000 || count == 1<<20 {
			t.Errorf("it took %d calls", count)
		}
		if taken := in.take(nil); len(taken) != count || !in.empty() {
			t.Errorf("a step got %d of %d", len(taken), count)
		}
	}
}

func TestAWithdrawalStaysBehindItsStart(t *testing.T) {
	t.Parallel()
	var in inbox
	large, waiting := sure(StartCall(protocol.StartRequest{Flow: "f"}, "")), sure(StartCall(protocol.StartRequest{Flow: "f"}, ""))
	large.size = startLimits.stepBytes
	withdrawal := Withdraw(waiting)
	for _, call := range []Call{large, waiting, withdrawal} {
		in.add(call)
	}
	if first, second := in.take(nil), in.take(nil); len(first) != 1 || len(second) != 2 || second[1] != withdrawal {
		t.Errorf("the steps got %v and %v", first, second)
	}
}
