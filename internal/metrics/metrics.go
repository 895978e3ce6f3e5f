// Package metrics counts what one node does, for Prometheus.
package metrics

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/segno-flow/segno/internal/engine"
)

// Metrics observes an engine and the API, and serves what it has counted. Its registry is its own, so it doesn't
// meet that of an embedding program.
type Metrics struct {
	http.Handler
	*runMetrics
	registry *prometheus.Registry
	requests *requestMetrics

	commitTime, commitRuns prometheus.Histogram
	commitFailures         prometheus.Counter
	refusals               *prometheus.CounterVec
}

var _ engine.Observer = (*Metrics)(nil)

// New returns metrics that are all zero.
func New(log *slog.Logger) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	return &Metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{
			ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		}),
		registry: registry, runMetrics: newRunMetrics(add), requests: newRequestMetrics(add),
		commitTime: add.NewHistogram(prometheus.HistogramOpts{
			Name: "segno_commit_duration_seconds", Help: "How long the store took over a commit.",
			Buckets: []float64{.00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
		}),
		commitRuns: add.NewHistogram(prometheus.HistogramOpts{
			Name: "segno_commit_runs", Help: "How many runs a commit changed.", Buckets: prometheus.ExponentialBuckets(1, 4, 8),
		}),
		commitFailures: add.NewCounter(prometheus.CounterOpts{Name: "segno_commit_failures_total", Help: "Commits that failed."}),
		refusals: add.NewCounterVec(prometheus.CounterOpts{
			Name: "segno_refusals_total", Help: "Calls that were refused because the node was full, by the limit that they met.",
		}, []string{"limit"}),
	}
}

// Committed implements [engine.Observer].
func (m *Metrics) Committed(took time.Duration, runs int, err error) {
	if err != nil {
		m.commitFailures.Inc()
		return
	}
	m.commitTime.Observe(took.Seconds())
	m.commitRuns.Observe(float64(runs))
}

// Refused implements [engine.Observer].
func (m *Metrics) Refused(limit string) { m.refusals.WithLabelValues(limit).Inc() }

// Watch adds the figures that are asked of a node at each scrape.
func (m *Metrics) Watch(node Node) {
	m.registry.MustRegister(&queueCollector{node: node, now: time.Now}, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "segno_shards_owned", Help: "How many of the 256 shards this node serves.",
	}, func() float64 { return float64(node.ShardsOwned()) }))
}
