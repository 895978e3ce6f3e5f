package machine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

func started(t testing.TB, source, input string) *Turn {
	turn := &Turn{Now: 1}
	turn.Start(Identity{ID: 1, Plan: compile(t, "limit.flow", "flow limit "+source, 0)}, new(payloads), Origin{}, []byte(input))
	return turn
}

func requireFailure(t *testing.T, turn *Turn, code, text string) {
	t.Helper()
	if got := turn.View().Error; turn.Status() != protocol.Failed || got.Code != code || !strings.Contains(got.Message, text) {
		t.Fatalf("the run is %s with %v, want %s and %q", turn.Status(), got, code, text)
	}
}

func zeros(count int) string { return "[0" + strings.Repeat(",0", count-1) + "]" }

func TestAListPastTheLimitFailsItsTaskAndAResetRepairsTheRun(t *testing.T) {
	turn := started(t, "customer list worker w(each = `list`) list.next(w)", "")
	if err := turn.Complete(protocol.CompleteRequest{Task: "list", Output: []byte(zeros(flow.MaxItems + 1))}); err != nil {
		t.Fatal(err)
	}
	requireFailure(t, turn, protocol.CodeLimit, "100001 items, and the limit is 100000")
	if err := turn.Reset(protocol.ResetRequest{To: "list", Force: true, Output: []byte(zeros(flow.MaxItems))}); err != nil {
		t.Fatal(err)
	}
	want := protocol.Items{Total: flow.MaxItems, Open: flow.DefaultLimit}
	if view := turn.View(); *view.Tasks["w"].Items != want || len(view.Tasks) != 2+flow.DefaultLimit {
		t.Errorf("got %+v and %d tasks", view.Tasks["w"].Items, len(view.Tasks))
	}
}

func TestOutputsPastTheLimitFailTheirTaskBeforeTheOtherItemsRun(t *testing.T) {
	turn := started(t, "worker w(each = `input`, limit = 1) w", zeros(50))
	output := []byte(`"` + strings.Repeat("x", protocol.MaxPayload-2) + `"`)
	done := 0
	for i := 0; i < len(turn.Effects); i++ {
		if e := turn.Effects[i]; e.Kind == Enqueue {
			attempt, _ := turn.Claim(e.Node, e.Due, 0)
			turn.Report(attempt, Result{Output: output})
			done++
		}
	}
	if requireFailure(t, turn, protocol.CodeInputTooLarge, "16 MiB"); done != 4 {
		t.Errorf("%d items were done", done)
	}
}

func TestEarlySignalsPastTheLimitAreRefusedUntilSomeAreTaken(t *testing.T) {
	turn := started(t, "customer go signal s(until = `s == 0`, max = 2000) go.next(s)", "")
	send := func(n int) error {
		return turn.Signal(protocol.SignalRequest{Task: "s", ID: fmt.Sprint(n), Output: fmt.Append(nil, n)})
	}
	for n := 1; n <= protocol.MaxSignalIDs+1; n++ {
		err := send(n)
		if n == protocol.MaxEarlySignals+1 {
			if err == nil || !strings.Contains(err.Error(), "which is the limit") {
				t.Fatalf("signal %d: %v", n, err)
			}
			if err = turn.Complete(protocol.CompleteRequest{Task: "go"}); err == nil {
				err = send(n)
			}
		}
		if err != nil {
			t.Fatalf("signal %d: %v", n, err)
		}
	}
	for _, c := range []struct{ id, rounds int }{{2, protocol.MaxSignalIDs + 1}, {1, protocol.MaxSignalIDs + 2}} {
		if err := send(c.id); err != nil || turn.View().Tasks["s"].Revision != c.rounds {
			t.Errorf("after id %d again: %v, and %d rounds", c.id, err, turn.View().Tasks["s"].Revision)
		}
	}
}

func TestALoopThatNeverWaitsOrNeverEndsFailsItsRun(t *testing.T) {
	turn := started(t, "worker w(each = `[]`) w.next(resetTo(w))", "")
	requireFailure(t, turn, protocol.CodeLimit, "200 times without waiting")

	turn = started(t, "timer w(after = 1s) w.next(resetTo(w))", "")
	for range 2 {
		for began := turn.Now; turn.Ended == 0; turn.Tick() {
			if turn.Now = turn.NextWake(); turn.Now > began+(maxPasses+1)*1000 {
				t.Fatal("the loop goes on")
			}
		}
		requireFailure(t, turn, protocol.CodeLimit, "10000 times")
		if err := turn.Retry(); err != nil || turn.Status() != protocol.Running {
			t.Fatalf("a retry gives %v, and the run is %s", err, turn.Status())
		}
	}
}

func TestALoopMayTakeAnyNumberOfSignalsAtOneMoment(t *testing.T) {
	turn := started(t, "signal s s.next(resetTo(s))", "")
	for n := range 3 * maxPassesAtOnce {
		if err := turn.Signal(protocol.SignalRequest{Task: "s"}); err != nil || turn.Status() != protocol.Running {
			t.Fatalf("signal %d gives %v, and the run is %s", n, err, turn.Status())
		}
	}
}

func TestAnItemOfALongListStoresLittleMoreThanOneOfAShortList(t *testing.T) {
	perItem := func(items int) int {
		turn := started(t, "worker w(each = `input.all`, limit = 10, input = `[item, input.to]`) w", `{"all":`+zeros(items)+`,"to":1}`)
		steps, stored := work(turn)
		if steps != items || turn.Status() != protocol.Completed || len(turn.View().Output) != 2*items+1 {
			t.Fatalf("%d of %d items were queued, and the run is %s", steps, items, turn.Status())
		}
		return stored / steps
	}
	if short, long := perItem(200), perItem(20_000); long > short*3/2 {
		t.Errorf("an item stores %d bytes among 200, and %d among 20,000", short, long)
	}
}
