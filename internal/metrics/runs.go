package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

// Users choose the names of flows and queues, so those that come past these limits share one label.
const (
	maxFlows  = 500
	maxPlaces = 1000
	maxQueues = 500
	other     = protocol.ReservedPrefix + "other"
)

// A task may take a millisecond, or wait days for a person.
var workBuckets = []float64{.005, .025, .1, .25, 1, 2.5, 10, 30, 120, 600, 3600, 6 * 3600, 24 * 3600, 7 * 24 * 3600}

// runMetrics is used by the engine's writer alone, and keeps each series at hand to spare it the look-up by labels.
type runMetrics struct {
	started, ended, stuck          *prometheus.CounterVec
	attempts, failures, executions *prometheus.CounterVec
	runTime, executionTime         *prometheus.HistogramVec

	flows  map[string]*series
	places map[place]*series
}

// place is where a flow's tasks wait.
type place struct{ flow, queue string }

// series are those of a flow's runs, or of a place's executions. All begin at zero, or a rate would miss their first rise.
type series struct {
	started, troubled prometheus.Counter
	took              prometheus.Observer
	ended             map[string]prometheus.Counter // by status
}

func newRunMetrics(add promauto.Factory) *runMetrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return add.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: workBuckets}, labels)
	}
	return &runMetrics{
		started:       counter("segno_runs_started_total", "Runs that started.", "flow"),
		ended:         counter("segno_runs_ended_total", "Runs that ended. One that is retried ends again.", "flow", "status"),
		stuck:         counter("segno_runs_stuck_total", "Times that a run got stuck at a compensation.", "flow"),
		runTime:       histogram("segno_run_duration_seconds", "From a run's start to its end.", "flow"),
		attempts:      counter("segno_attempts_total", "Attempts that were handed out.", "flow", "queue"),
		failures:      counter("segno_attempt_failures_total", "Attempts that failed or lapsed without ending their execution.", "flow", "queue"),
		executions:    counter("segno_executions_total", "Executions of tasks that ended.", "flow", "queue", "status"),
		executionTime: histogram("segno_execution_duration_seconds", "From a task's opening to its end, with all waits and attempts.", "flow", "queue"),
		flows:         map[string]*series{}, places: map[place]*series{},
	}
}

// Happened implements [engine.Observer].
func (m *runMetrics) Happened(facts []engine.Fact) {
	for i := range facts {
		switch f := &facts[i]; f.Kind {
		case engine.RunStarted:
			m.ofFlow(f.Flow).started.Inc()
		case engine.RunStuck:
			m.ofFlow(f.Flow).troubled.Inc()
		case engine.RunEnded:
			m.ofFlow(f.Flow).end(f)
		case engine.AttemptStarted:
			m.ofPlace(place{f.Flow, f.Queue}).started.Inc()
		case engine.AttemptFailed:
			m.ofPlace(place{f.Flow, f.Queue}).troubled.Inc()
		case engine.ExecutionEnded:
			m.ofPlace(place{f.Flow, f.Queue}).end(f)
		}
	}
}

func (s *series) end(f *engine.Fact) {
	s.took.Observe(f.Took.Seconds())
	if counter := s.ended[f.Status]; counter != nil {
		counter.Inc()
	}
}

func (m *runMetrics) ofFlow(flow string) *series {
	if s := m.flows[flow]; s != nil {
		return s
	}
	if len(m.flows) >= maxFlows && flow != other {
		return m.ofFlow(other)
	}
	labels := prometheus.Labels{"flow": label(flow)}
	m.flows[flow] = &series{
		started: m.started.With(labels), troubled: m.stuck.With(labels), took: m.runTime.With(labels),
		ended: byStatus(m.ended.MustCurryWith(labels), protocol.Completed, protocol.Failed, protocol.Cancelled),
	}
	return m.flows[flow]
}

func (m *runMetrics) ofPlace(at place) *series {
	if s := m.places[at]; s != nil {
		return s
	}
	if elsewhere := (place{other, other}); len(m.places) >= maxPlaces && at != elsewhere {
		return m.ofPlace(elsewhere)
	}
	labels := prometheus.Labels{"flow": label(at.flow), "queue": label(at.queue)}
	m.places[at] = &series{
		started: m.attempts.With(labels), troubled: m.failures.With(labels), took: m.executionTime.With(labels),
		ended: byStatus(m.executions.MustCurryWith(labels), protocol.TaskDone, protocol.TaskFailed, protocol.TaskTimedOut, protocol.TaskCancelled),
	}
	return m.places[at]
}

func byStatus[Status ~string](counters *prometheus.CounterVec, statuses ...Status) map[string]prometheus.Counter {
	each := map[string]prometheus.Counter{}
	for _, status := range statuses {
		each[string(status)] = counters.WithLabelValues(string(status))
	}
	return each
}

// label keeps a name from making the library panic.
func label(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }
