// Package shapes makes traces of load in the shapes that pools meet, to try policies on more than recorded ones.
package shapes

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/segno-flow/segno/internal/autoscale/simulation"
)

// Shape is a kind of load.
type Shape struct {
	Name string
	days float64
	step time.Duration
	load func(m *maker, day float64) float64 // the day counts from a Monday's midnight
}

// All are the shapes.
var All = []Shape{
	{"trend", 28, 15 * time.Minute, func(m *maker, day float64) float64 { return wave(day) * math.Exp(day/14) * m.noise(0.05, 0.5) }},
	{"level-shifts", 28, 10 * time.Minute, func(m *maker, day float64) float64 {
		return wave(day) * [...]float64{1, 2.5, 0.8, 1.6, 0.6, 1.2}[int(day/4.8)] * m.noise(0.06, 0.5)
	}},
	{"holidays", 42, time.Hour, func(m *maker, day float64) float64 {
		if whole := int(day); whole%7 >= 5 || whole%11 == 9 {
			return 0.25 * m.noise(0.1, 0)
		}
		return (0.25 + office(day)) * m.noise(0.06, 0.3)
	}},
	{"quiet-nights", 21, 5 * time.Minute, func(m *maker, day float64) float64 { return (0.003 + office(day)) * m.noise(0.1, 0.7) }},
	{"nightly-batch", 21, 5 * time.Minute, func(m *maker, day float64) float64 {
		if hour := 24 * math.Mod(day, 1); hour >= 2 && hour < 2.75 {
			return 6 * m.noise(0.05, 0)
		}
		return wave(day) * m.noise(0.05, 0)
	}},
	{"spikes", 28, 5 * time.Minute, func(m *maker, day float64) float64 { return wave(day)*m.noise(0.15, 0.6) + m.spike(1./200, 3, 0.6) }},
	{"rare-bursts", 21, time.Minute, func(m *maker, _ float64) float64 { return m.noise(0.05, 0.9) + m.spike(1./1000, 1.2, 0.93) }},
	{"flash-crowds", 35, 5 * time.Minute, func(m *maker, day float64) float64 { return wave(day)*m.noise(0.3, 0.7) + m.spike(1./500, 15, 0.75) }},
	{"wandering", 14, 2 * time.Minute, func(m *maker, _ float64) float64 { return m.noise(0.5, 0.98) }},
	{"noisy", 14, 5 * time.Minute, func(m *maker, _ float64) float64 { return m.noise(0.35, 0.2) }},
	{"few-counts", 28, 5 * time.Minute, func(m *maker, day float64) float64 {
		return m.poisson(5 * (wave(day)*m.noise(0.3, 0.9) + m.spike(1./400, 3, 0.7)))
	}},
	{"sparse", 28, 5 * time.Minute, func(m *maker, day float64) float64 {
		return m.poisson(0.5 * (wave(day)*m.noise(0.5, 0.9) + m.spike(1./500, 10, 0.6)))
	}},
	{"erratic", 14, 5 * time.Minute, func(m *maker, _ float64) float64 { return m.noise(0.8, 0.2) }},
	{"huge-spikes", 35, 5 * time.Minute, func(m *maker, day float64) float64 { return wave(day)*m.noise(0.4, 0.7) + m.spike(1./400, 60, 0.6) }},
	{"on-and-off", 14, 10 * time.Minute, func(m *maker, _ float64) float64 { return 0.1 + math.Round(min(m.noise(1, 0.85)/2.5, 1)) }},
	{"hourly-outliers", 56, time.Hour, func(m *maker, day float64) float64 {
		return week(day)*wave(day)*m.noise(0.15, 0.5) + m.spike(1./150, 2, 0.2)
	}},
	{"outages", 28, 15 * time.Minute, func(m *maker, day float64) float64 {
		if math.Mod(day, 3.7) > 3.55 {
			return 0
		}
		return week(day) * wave(day) * m.noise(0.12, 0.6)
	}},
	{"noisy-shifts", 21, 5 * time.Minute, func(m *maker, day float64) float64 {
		return [...]float64{1, 3, 1.4, 0.5, 1.8}[int(day/4.2)]*m.noise(0.2, 0.4) + m.spike(1./600, 4, 0.3)
	}},
	{"many-counts", 28, 5 * time.Minute, func(m *maker, day float64) float64 {
		return m.poisson(20 * (week(day)*wave(day)*m.noise(0.3, 0.85) + m.spike(1./300, 4, 0.5)))
	}},
	{"two-days", 2, time.Minute, func(m *maker, day float64) float64 { return wave(day) * m.noise(0.2, 0.9) }},
	{"steady", 10, 30 * time.Minute, func(*maker, float64) float64 { return 1 }},
}

// Trace makes a trace of the shape. Each seed gives another.
func (s Shape) Trace(seed uint64) *simulation.Trace {
	m := &maker{random: rand.New(rand.NewPCG(seed, 0))}
	trace := &simulation.Trace{Start: time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)}
	for at := time.Duration(0); at.Hours() < 24*s.days; at += s.step {
		trace.Rows = append(trace.Rows, simulation.Row{Value: s.load(m, at.Hours()/24), Until: (at + s.step).Seconds()})
	}
	return trace
}

// wave is high in the afternoon, and a quarter of that at night.
func wave(day float64) float64 { return 1 + 0.6*math.Sin(2*math.Pi*(day-0.375)) }

// week is lower on Saturday and Sunday.
func week(day float64) float64 { return [...]float64{1, 1.05, 1.05, 1, 0.95, 0.6, 0.5}[int(day)%7] }

// office rises steeply at eight, dips at noon and is over by seven.
func office(day float64) float64 {
	hour := 24 * math.Mod(day, 1)
	return (1 - 0.3*math.Exp(-(hour-12.5)*(hour-12.5))) / (1 + math.Exp(6*(8-hour))) / (1 + math.Exp(3*(hour-17.5)))
}

type maker struct {
	random        *rand.Rand
	drift, excess float64
}

// noise is a factor around 1, which keeps the given share of its logarithm from one step to the next.
func (m *maker) noise(spread, kept float64) float64 {
	m.drift = kept*m.drift + math.Sqrt(1-kept*kept)*m.random.NormFloat64()
	return math.Exp(spread * m.drift)
}

// spike begins by chance at full height, and fades.
func (m *maker) spike(chance, height, kept float64) float64 {
	if m.excess *= kept; m.random.Float64() < chance {
		m.excess += height * math.Exp(0.8*m.random.NormFloat64()-0.32)
	}
	return m.excess
}

func (m *maker) poisson(mean float64) (count float64) {
	for sum := m.random.ExpFloat64(); sum < mean; sum += m.random.ExpFloat64() {
		count++
	}
	return count
}
