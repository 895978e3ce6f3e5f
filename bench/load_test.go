package main

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pacedSystem takes a second for a run of the given number of steps.
type pacedSystem struct{ steps int }

func (pacedSystem) Start(context.Context, *rig) error { return nil }

func (s pacedSystem) Run(_ context.Context, p payload) (payload, error) {
	<-time.After(time.Second)
	for range s.steps {
		p = p.next()
	}
	return p, nil
}

func TestRunsThatFinishInWavesAreCountedExactly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := load{system: pacedSystem{stepsInRun}}
		runs, err := l.apply(t.Context(), 8, 2500*time.Millisecond)
		if err != nil {
			t.Fatal(err)
		}
		if rate, p99 := runs.stepsPerSecond(), runs.percentileMillis(99); len(runs) != 24 || rate != 80 || p99 != 1000 {
			t.Errorf("%d runs, %g steps/s, p99 %g ms; want 24, 80 and 1000", len(runs), rate, p99)
		}
	})
}

func TestASkippedStepFailsTheTrial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := load{system: pacedSystem{stepsInRun - 1}}
		if _, err := l.apply(t.Context(), 2, time.Second); err == nil || !strings.Contains(err.Error(), "wrong result") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAPayloadHasAbout200Bytes(t *testing.T) {
	text, err := json.Marshal(newPayload(123456, 5))
	if err != nil || len(text) < 190 || len(text) > 210 {
		t.Errorf("%d bytes, %v", len(text), err)
	}
}
