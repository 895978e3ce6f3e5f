package autoscale

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

// scene is a roll with a fleet and workers that a test sets.
type scene struct {
	*testing.T
	roll
	pool      Pool
	now       time.Time
	instances []protocol.Instance
	held      map[string]int // by worker
	muster    muster
}

func newScene(t *testing.T, provider string, ids ...string) *scene {
	s := &scene{T: t, roll: roll{Members: map[string]*member{}}, now: time.Unix(1e9, 0), held: map[string]int{}}
	s.pool = Pool{Queue: "q", Provider: provider, BootTimeout: defaultBootTimeout}
	s.pool.Max = 10
	for _, id := range ids {
		s.instances = append(s.instances, protocol.Instance{ID: id, Up: true})
	}
	return s
}

func (s *scene) survey() *engine.Survey {
	survey := &engine.Survey{Queue: protocol.Queue{Name: "q"}, Workers: engine.Census{}}
	for name, held := range s.held {
		survey.Workers[name] = &engine.Attendee{Held: map[string]int{"q": held}, Capacity: 4}
	}
	return survey
}

// round lets time pass, and checks what brings the pool to a size.
func (s *scene) round(after time.Duration, wanted int, want change) {
	s.Helper()
	s.now = s.now.Add(after)
	s.muster = s.call(s.now, &s.pool, s.instances, attend(s.survey()))
	got := s.plan(s.now, &s.pool, &s.muster, wanted, true)
	if got != want {
		s.Fatalf("for %d workers the plan is %+v, not %+v", wanted, got, want)
	}
	if got.grow > 0 {
		s.ordered(s.now, got.grow)
	}
}

func (s *scene) expectDrained(want ...string) {
	s.Helper()
	if got := s.drained(s.now, &s.pool, s.survey()); !slices.Equal(got, want) {
		s.Fatalf("%v may be removed, but should be %v", got, want)
	}
}

func TestOrdersAreNotRepeatedAndTheirBootsAreTimed(t *testing.T) {
	s := newScene(t, byHook)
	s.round(0, 2, change{grow: 2})
	s.round(time.Minute, 2, change{}) // the cloud lists nothing yet
	s.instances = []protocol.Instance{{ID: "a"}}
	s.round(time.Minute, 3, change{grow: 1})
	s.held["a#1"] = 0
	s.round(time.Minute, 3, change{})
	if got := fmt.Sprint(s.muster.ready, s.muster.booting, s.muster.boots, s.Slots); got != "1 2 [3m0s] 4" {
		t.Errorf("ready, booting, boots and slots are %s", got)
	}
	s.round(0, 1, change{}) // orders that can't be cancelled are no reason to drain the one worker
	s.round(defaultBootTimeout, 3, change{})
	s.round(time.Second, 3, change{grow: 2})
}

func TestScalingInTakesTheLeastUsefulAndWaitsForTheirTasks(t *testing.T) {
	s := newScene(t, byKubernetes, "busiest", "busy", "idle", "booting", "")
	s.held = map[string]int{"busiest": 3, "busy": 1, "idle": 0}
	s.round(0, 1, change{drain: 3, cancel: 1})
	s.expectDrained("booting", "idle")
	s.held["busy"], s.held[""] = 0, 1 // after a restart of the server, a task's holder is unknown
	s.expectDrained()
	delete(s.held, "")
	s.held["custom-name"] = 1 // which may be the booting one's worker
	s.expectDrained("busy", "idle")
}

func TestDrainingWorkersAreNoCapacityButCountAgainstTheMaximum(t *testing.T) {
	s := newScene(t, byProcess, "a", "b")
	s.held, s.pool.Max = map[string]int{"a": 1, "b": 1, "stranger": 0}, 3
	s.round(0, 0, change{drain: 2})
	s.round(time.Second, 2, change{grow: 1})
	if s.muster.otherSlots != 4 {
		t.Errorf("the other workers have %d slots", s.muster.otherSlots)
	}
}

func TestACrashLoopBacksOffUntilAWorkerLasts(t *testing.T) {
	s := newScene(t, byProcess)
	s.round(0, 4, change{grow: 4})
	for failure, grow := range []int{4, 4, 1, 1} {
		s.instances = []protocol.Instance{{ID: fmt.Sprint(failure), Ended: true, Problem: "exited with 1"}}
		s.round(time.Second, 4, change{})
		if want := fmt.Sprintf("%d exited with 1. Failures in a row: %d, so the next start waits %ds", failure, failure+1, 1<<failure); s.muster.problems[0] != want {
			t.Fatalf("the problems are %q", s.muster.problems)
		}
		s.instances = nil
		s.round(time.Second<<failure-time.Millisecond, 4, change{})
		s.round(time.Millisecond, 4, change{grow: grow})
	}
	s.instances, s.held["good"] = []protocol.Instance{{ID: "good"}}, 0
	s.round(time.Second, 4, change{grow: 3})
	s.round(2*settling, 1, change{})
	if len(s.muster.problems) > 0 {
		t.Errorf("the problems are still %q", s.muster.problems)
	}
}

func TestAnIdThatComesBackAfterAnOrderIsANewInstance(t *testing.T) {
	s := newScene(t, byHook, "vm-1")
	s.held["vm-1"] = 0
	s.round(0, 0, change{drain: 1})
	listed := s.instances
	s.instances = nil
	s.round(time.Second, 1, change{grow: 1})
	s.instances = listed
	s.round(time.Second, 1, change{})
	if s.muster.ready != 1 || len(s.draining()) > 0 {
		t.Errorf("%d are ready, and %v drain", s.muster.ready, s.draining())
	}
}
