package machine

import (
	"bytes"
	"encoding/hex"
	"testing"
)

func storedExample(t testing.TB) *Turn {
	plan := compile(t, "small.flow", "flow small worker a worker b(timeout = 1m, compensate = c) worker c a.next(b)", 0)
	turn := &Turn{Now: 1000}
	turn.Start(Identity{ID: 1, Plan: plan}, new(payloads), Origin{Nonce: 99, Priority: 5, Notify: "q"}, []byte("{}"))
	attempt, _ := turn.Claim(1, turn.Now, 7)
	turn.Report(attempt, Result{Output: []byte("1")})
	turn.Claim(2, turn.Now, 8)
	return turn
}

func TestTheStoredFormOfARunStaysTheSame(t *testing.T) {
	const want = "870400630506010201710100000002f30b02000202010202030404010401e7a8c00001010205050601c8dc030801010401e807000000000000000000000000"
	if got := hex.EncodeToString(storedExample(t).AppendHead(nil)); got != want {
		t.Errorf("stores hold runs as\n%s, and this version writes\n%s", want, got)
	}
}

func TestACutOrLengthenedRunIsRefused(t *testing.T) {
	turn := storedExample(t)
	head := turn.AppendHead(nil)
	for size := range len(head) {
		if _, err := Decode(turn.Identity, nil, head[:size], nil); err == nil {
			t.Errorf("the first %d of %d bytes were taken for a run", size, len(head))
		}
	}
	if _, err := Decode(turn.Identity, nil, append(bytes.Clone(head), 0), nil); err == nil {
		t.Error("a run with a byte too many was taken")
	}
	if _, err := Decode(turn.Identity, nil, head, map[int][]byte{1: nil}); err == nil {
		t.Error("a part that the plan has no room for was taken")
	}
}

func FuzzDamagedDataIsRefusedWithoutAPanic(f *testing.F) {
	turn := storedExample(f)
	f.Add(turn.AppendHead(nil))
	f.Add(AppendEvent(nil, &Event{Seq: 3, Time: 9, Type: taskDone, Node: 1, Actor: "ann", Payload: []byte("1")}))
	f.Fuzz(func(_ *testing.T, data []byte) {
		if run, err := Decode(turn.Identity, nil, data, nil); err == nil {
			run.Status()
			run.NextWake()
		}
		events, _ := DecodeEntry(data)
		for _, e := range events {
			e.View(turn.Plan)
		}
	})
}
