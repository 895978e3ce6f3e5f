package e2e

import (
	"sync"
	"testing"

	"github.com/segno-flow/segno/protocol"
)

// ledger is what the servers promised, written down by those whom they promised it.
type ledger struct {
	t *testing.T

	mu       sync.Mutex
	runs     map[string]protocol.RunID // acknowledged starts, by key
	outputs  map[taskOf]string         // acknowledged completions and results
	refused  map[string]bool           // outputs that were answered as stale; each output is unique
	callKeys map[string]string         // the Idempotency-Key that the service saw, by the run's key
}

type taskOf struct {
	run  protocol.RunID
	name string
}

func newLedger(t *testing.T) *ledger {
	return &ledger{
		t: t, runs: map[string]protocol.RunID{}, outputs: map[taskOf]string{},
		refused: map[string]bool{}, callKeys: map[string]string{},
	}
}

// enter writes down a fact that must never be contradicted.
func enter[K, V comparable](l *ledger, facts map[K]V, key K, value V, contradiction string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if earlier, known := facts[key]; known && earlier != value {
		l.t.Errorf("%s: %v has both %v and %v", contradiction, key, earlier, value)
	}
	facts[key] = value
}

func (l *ledger) started(key string, id protocol.RunID) {
	enter(l, l.runs, key, id, "a key started two runs")
}

func (l *ledger) completed(task taskOf, output string) {
	enter(l, l.outputs, task, output, "a task was completed twice")
}

func (l *ledger) stale(output string) { enter(l, l.refused, output, true, "") }

func (l *ledger) called(runKey, idempotencyKey string) {
	enter(l, l.callKeys, runKey, idempotencyKey, "a call was repeated under a new idempotency key")
}

func (l *ledger) completions() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.outputs)
}

// awaitProgress waits until at least so many more completions have been acknowledged.
func (l *ledger) awaitProgress(completions int) {
	l.t.Helper()
	goal := l.completions() + completions
	eventually(l.t, "the load to make progress", func() bool { return l.completions() >= goal || l.t.Failed() })
	if l.t.Failed() {
		l.t.FailNow()
	}
}

// audit waits for each run to finish, and checks it against the ledger. No more runs may be starting.
func (l *ledger) audit(a *api, stopWorkers func()) {
	l.t.Helper()
	eventually(l.t, "every run to finish", func() bool { return len(a.list("status=running&limit=1").Runs) == 0 })
	stopWorkers()
	if listed := a.listAll("flow=load&limit=1000", func() {}); len(listed) != len(l.runs) {
		l.t.Errorf("%d starts were acknowledged, and %d runs are listed", len(l.runs), len(listed))
	}
	for key, id := range l.runs {
		r := a.open(id)
		if r.Key != key || r.Status != protocol.Completed {
			l.t.Fatalf("run %s of the key %q is %s under the key %q: %v", id, key, r.Status, r.Key, r.Error)
		}
		l.auditTasks(r)
	}
	l.t.Logf("audited %d runs, with %d acknowledged outputs and %d stale ones", len(l.runs), len(l.outputs), len(l.refused))
}

func (l *ledger) auditTasks(r *run) {
	l.t.Helper()
	history := r.history()
	for name, task := range r.Tasks {
		output := string(task.Output)
		promised := l.outputs[taskOf{r.ID, name}]
		if task.Kind == "sync" {
			promised = quoted(l.callKeys[r.Key])
		}
		done := eventsOf(history, protocol.EventTaskDone, name)
		if output != promised || l.refused[output] || len(done) != 1 || string(done[0].Output) != output {
			l.t.Fatalf("%s of run %s has the output %s (stale: %t), %s was acknowledged, and it was done %d times",
				name, r.ID, output, l.refused[output], promised, len(done))
		}
	}
}
