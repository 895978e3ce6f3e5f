package metrics

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type requestMetrics struct {
	answered *prometheus.CounterVec
	took     *prometheus.HistogramVec
	inFlight prometheus.Gauge
}

func newRequestMetrics(add promauto.Factory) *requestMetrics {
	return &requestMetrics{
		answered: add.NewCounterVec(prometheus.CounterOpts{Name: "segno_http_requests_total", Help: "HTTP requests that were answered."},
			[]string{"route", "code"}),
		took: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "segno_http_request_duration_seconds", Help: "How long an HTTP request took, with any wait that it asked for.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60},
		}, []string{"route"}),
		inFlight: add.NewGauge(prometheus.GaugeOpts{Name: "segno_http_requests_in_flight", Help: "HTTP requests that have no answer yet."}),
	}
}

// Measure counts the requests to a [http.ServeMux] by the pattern that they match, never by their path.
func (m *Metrics) Measure(mux http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, answer := time.Now(), &statusWriter{ResponseWriter: w}
		m.requests.inFlight.Inc()
		defer func() {
			m.requests.inFlight.Dec()
			m.requests.answered.WithLabelValues(r.Pattern, strconv.Itoa(cmp.Or(answer.status, http.StatusOK))).Inc()
			m.requests.took.WithLabelValues(r.Pattern).Observe(time.Since(began).Seconds())
		}()
		mux.ServeHTTP(answer, r)
	})
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets a [http.ResponseController] through.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
