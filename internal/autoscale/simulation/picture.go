package simulation

import (
	"fmt"

	"github.com/segno-flow/segno/internal/chart"
)

// SVG draws the workers over the load, and the late tasks below.
func (r *Result) SVG(policyName string) []byte {
	series := func(s chart.Series, value func(Sample) float64) chart.Series {
		for _, sample := range r.Samples {
			s.Points = append(s.Points, chart.Point{At: sample.At, Value: value(sample)})
		}
		return s
	}
	pool := chart.Chart{Title: "Workers and load", Height: 280, Series: []chart.Series{
		series(chart.Series{Name: "workers"}, func(s Sample) float64 { return s.Workers }),
		series(chart.Series{Name: "load, in busy workers", Filled: true}, func(s Sample) float64 { return s.Load }),
	}}
	if policyName == "segno" {
		pool.Series = append(pool.Series, series(chart.Series{Name: "forecast", Dashed: true}, func(s Sample) float64 { return s.Forecast }))
	}
	late := chart.Chart{Title: "Late tasks", Whole: true, Series: []chart.Series{
		series(chart.Series{Name: "late", Filled: true}, func(s Sample) float64 { return float64(s.Late) }),
	}}
	return chart.File(fmt.Sprintf("%s: %.3f%% of tasks late, %.0f worker-hours", policyName, r.LatePercent, r.WorkerHours), pool, late)
}
