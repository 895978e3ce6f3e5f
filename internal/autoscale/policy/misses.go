package policy

import "math"

// misses learns how far forecasts fall short.
type misses struct {
	Drift  [2]float64  // the squared relative error that chance doesn't explain: of the last hours, and of days
	Counts [32]float64 // of outcomes by how many deviations they were over the forecast, fading
	Scored float64

	caution float64
}

const (
	countsADeviation = 4
	greatestCaution  = float64(len(misses{}.Counts)) / countsADeviation

	rareShare      = 0.001
	imaginedMisses = 3
	safetyFactor   = 1.6 // for the misses that are rarer still
)

// deviation is the usual error of a forecast of so many tasks: that of Poisson arrivals, and the drift of their rate.
func (m *misses) deviation(tasks float64) float64 {
	drift := max((m.Drift[0]+m.Drift[1])/2, 0)
	return math.Sqrt(1 + tasks + drift*tasks*tasks)
}

func (m *misses) learn(forecast, actual, kept float64) {
	m.Scored++
	deviation := m.deviation(forecast)
	miss := (actual - forecast) / deviation

	// A spike counts as no more than a large miss, or it would inflate the pool long after it has passed.
	unexplained := min(miss*miss, 9)*deviation*deviation - 1 - forecast
	for i, outcomes := range [...]float64{100, 3000} {
		m.Drift[i] += (unexplained - m.Drift[i]*forecast*forecast) / (100 + forecast*forecast) / min(m.Scored+10, outcomes)
		m.Drift[i] = min(m.Drift[i], 1)
	}

	total := 1.0
	for i := range m.Counts {
		m.Counts[i] *= kept
		total += m.Counts[i]
	}
	m.Counts[int(min(max(miss*countsADeviation, 0), float64(len(m.Counts)-1)))]++
	m.caution = safetyFactor * m.rarelyPassed(total)
}

// rarelyPassed returns the number of deviations that only a small share of outcomes has passed. A few imagined
// outcomes lie beyond them all, so it takes days of good forecasts to run a pool lean.
func (m *misses) rarelyPassed(total float64) float64 {
	allowed := rareShare*total - imaginedMisses
	if allowed <= 0 {
		return greatestCaution
	}
	for i := len(m.Counts) - 1; i > 0; i-- {
		if m.Counts[i] > allowed {
			return (float64(i+1) - allowed/m.Counts[i]) / countsADeviation
		}
		allowed -= m.Counts[i]
	}
	return 0
}
