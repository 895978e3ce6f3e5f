package queuehistory_test

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/queuehistory"
	"github.com/segno-flow/segno/internal/store/sqlite"
	"github.com/segno-flow/segno/protocol"
)

// source is one queue, whose backlog the test sets.
type source struct {
	backlog, counts int
	settings        protocol.QueueSettings
}

func (s *source) Queues(context.Context, ...string) ([]protocol.Queue, error) {
	s.counts++
	return []protocol.Queue{{Name: "q", Backlog: s.backlog, QueueSettings: s.settings}}, nil
}

func (s *source) QueueSettings(context.Context) (map[string]protocol.QueueSettings, error) {
	return map[string]protocol.QueueSettings{"q": s.settings}, nil
}

var noon = time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)

func newHistory(t *testing.T) (history *queuehistory.History, queue *source, take func(time.Duration, int)) {
	queue = &source{}
	st, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "segno.db"))
	if err != nil {
		t.Fatal(err)
	}
	e, err := engine.Open(t.Context(), st, engine.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = e.Close(), st.Close() })
	history = queuehistory.New(queue, e.Records())
	return history, queue, func(at time.Duration, backlog int) {
		if queue.backlog = backlog; history.Take(t.Context(), noon.Add(at)) != nil {
			t.Fatal("the sample was not taken")
		}
	}
}

func TestARingKeepsThePeakOfEachStepForItsSpan(t *testing.T) {
	history, _, take := newHistory(t)
	take(0, 90)
	take(10*time.Second, 7)
	take(30*time.Minute, 3)
	take(time.Hour, 1) // in the place of the first
	for ring, want := range map[queuehistory.Ring][]int{queuehistory.Hour: {3, 1}, queuehistory.Day: {90, 3, 1}} {
		samples, err := history.Samples(t.Context(), ring, noon.Add(61*time.Minute))
		var got []int
		for _, sample := range samples {
			got = append(got, sample.Queues["q"].Backlog)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("the %s has %v, not %v (%v)", ring.Name, got, want, err)
		}
	}
}

func TestADeepBacklogIsNotCountedForAPage(t *testing.T) {
	history, queue, take := newHistory(t)
	expect := func(at time.Duration, backlog int, counts bool) {
		t.Helper()
		before := queue.counts
		queues, counted, err := history.Present(t.Context(), noon.Add(at))
		if err != nil || queues[0].Backlog != backlog || queues[0].QueueSettings != queue.settings || counted.IsZero() != counts || (queue.counts > before) != counts {
			t.Errorf("at %v: %+v, counted at %v (%v)", at, queues, counted, err)
		}
	}
	take(0, 1_000_000)
	queue.backlog, queue.settings.Paused = 999_000, true
	expect(5*time.Second, 1_000_000, false)
	expect(time.Hour, 999_000, true)
	take(10*time.Second, 20)
	queue.backlog = 19
	expect(15*time.Second, 19, true)
}
