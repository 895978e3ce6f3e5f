package chart

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/segno-flow/segno/flow"
)

func (p Point) isGap() bool { return math.IsNaN(p.Value) || math.IsInf(p.Value, 0) }

func (s Series) peak() (peak float64) {
	for _, p := range s.Points {
		if !p.isGap() {
			peak = max(peak, p.Value)
		}
	}
	return peak
}

func (s Series) last() (value float64, exists bool) {
	for _, p := range slices.Backward(s.Points) {
		if !p.isGap() {
			return p.Value, true
		}
	}
	return 0, false
}

// between returns the points from one time until just before another.
func (s Series) between(from, to time.Time) []Point {
	find := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(s.Points, t, func(p Point, t time.Time) int { return p.At.Compare(t) })
		return i
	}
	return s.Points[find(from):find(to)]
}

// span returns the times at the chart's edges.
func (c Chart) span() (from, to time.Time) {
	from, to = c.From, c.To
	found := false
	for _, s := range c.Series {
		if len(s.Points) == 0 {
			continue
		}
		if first := s.Points[0].At; c.From.IsZero() && (!found || first.Before(from)) {
			from = first
		}
		if last := s.Points[len(s.Points)-1].At; c.To.IsZero() && (!found || last.After(to)) {
			to = last
		}
		found = true
	}
	if !to.After(from) {
		to = from.Add(time.Minute)
	}
	return from, to
}

// levels returns the distance of the grid's lines, a round number, and how many it takes to pass every value.
func (c Chart) levels() (step float64, count int) {
	peak := 0.0
	for _, s := range c.Series {
		peak = max(peak, s.peak())
	}
	if peak == 0 || c.Whole && peak <= 3 {
		return 1, max(int(math.Ceil(peak)), 1)
	}
	if c.Seconds && peak > 4 {
		step = tickDistance(time.Duration(peak*float64(time.Second)), 4).Seconds()
		return step, int(math.Ceil(peak / step))
	}
	power := math.Pow(10, math.Floor(math.Log10(peak/4)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step = factor * power; peak/step <= 4 {
			break
		}
	}
	return step, int(math.Ceil(peak / step))
}

const day = 24 * time.Hour

var roundTimes = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute,
	30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day,
}

// tickDistance returns a round time that fits into a span at most so often.
func tickDistance(span time.Duration, most int) time.Duration {
	least := span / time.Duration(most)
	if i, _ := slices.BinarySearch(roundTimes, least); i < len(roundTimes) {
		return roundTimes[i]
	}
	return least.Truncate(day) + day
}

func (c Chart) format(value float64) string {
	if c.Format != nil {
		return c.Format(value)
	}
	if c.Seconds {
		took, precision := time.Duration(value*float64(time.Second)), time.Second
		if took < 10*time.Second {
			precision = time.Millisecond
		}
		return flow.FormatDuration(took.Round(precision))
	}
	suffix := ""
	for _, next := range []string{"k", "M", "G"} {
		if value >= 999.5 {
			value, suffix = value/1000, next
		}
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64) // what was just written can be read
	return strconv.FormatFloat(rounded, 'f', -1, 64) + suffix
}
