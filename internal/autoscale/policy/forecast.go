package policy

import (
	"cmp"
	"math"
	"time"
)

// memoryLengths are how long each estimate of the present rate remembers, in horizons.
var memoryLengths = [memories]float64{shortest: 1. / 16, short: 1. / 3, middling: 1, long: 4, longest: 16}

const (
	shortest = iota
	short
	middling
	long
	longest
	memories
)

const (
	forecastsAHorizon = 5
	lessonsLast       = 14 * 24 * 60 * 60.0 // seconds
	recordsLast       = 5 * lessonsLast
)

// The situations, which each have a blend of their own, since what works on a calm day is too slow for a spike.
const (
	calm    = iota
	turning // the pattern changes steeply
	surging // far more has just arrived than before
	situations
)

var favouredMemory = [situations]int{calm: middling, turning: middling, surging: shortest}

// forecaster predicts arrivals. Each of its guesses scales a pattern by how arrivals have lately compared with it,
// so a pattern that proves wrong is corrected within minutes, and loses its weight within hours.
type forecaster struct {
	History history
	Blends  [situations]blend
	Misses  misses
	Recent  [memories]fadingSums
	Lasting lasting
	At      float64

	arrived, covered float64 // since this process began
	lastRates        [2]float64
	open             []openForecast
	fading           struct {
		elapsed, horizon float64
		kept             [memories]float64
	}
}

type fadingSums struct {
	Covered float64
	Tasks   [patterns]float64 // that arrived, under flat, and that each other pattern expected
}

// lasting sums up the arrivals of weeks.
type lasting struct {
	Tasks, Covered float64
	Highest        float64 // of the recent rates
}

func (l *lasting) add(arrived, span, recent float64) {
	kept := max(1-span/lessonsLast, 0)
	l.Tasks, l.Covered = l.Tasks*kept+arrived, l.Covered*kept+span
	l.Highest = max(l.Highest*(1-span/recordsLast), recent)
}

// openForecast waits for its outcome.
type openForecast struct {
	situation        int
	guesses          guesses
	rate             float64
	arrived, covered float64 // when it was made
}

// outlook is what a forecaster expects. Rates are in tasks a second.
type outlook struct {
	latest, recent, settled float64 // what has arrived, by ever longer memories
	mean, highest           float64 // of the last weeks

	rate      float64 // the highest until new workers could be ready
	deviation float64 // of the number of tasks over the horizon
	caution   float64 // the deviations by which the forecast is rarely too low
	rising    bool    // by the pattern
	workComes bool    // by the pattern
}

func (f *forecaster) observe(o *Observation, zone *time.Location, p pace) outlook {
	_, offset := o.At.In(zone).Zone()
	now := seconds(o.At)
	wall := now + float64(offset)
	if span := o.Span.Seconds(); span > 0 {
		slot := slotOf(wall - span/2)
		f.History.add(slot, float64(o.Arrived), span)
		f.remember(now, float64(o.Arrived), span, f.History.usual(slot), p.horizon)
		f.Lasting.add(float64(o.Arrived), span, f.rate(short, flat))
		f.score(p.horizon)
	} else {
		f.open = nil
	}
	if f.Lasting.Covered == 0 {
		return outlook{}
	}

	first, last := slotOf(wall), slotOf(wall+p.lead)
	situation := f.situation(f.History.usual(last), p.horizon)
	b, favoured := &f.Blends[situation], favouredMemory[situation]
	expected := outlook{recent: f.rate(short, flat), settled: f.rate(long, flat), caution: cmp.Or(f.Misses.caution, greatestCaution)}
	expected.mean, expected.highest = f.Lasting.Tasks/f.Lasting.Covered, f.Lasting.Highest
	var g guesses
	usually := 0.0
	for slot := first; slot <= last; slot++ {
		u := f.History.usual(slot)
		f.guess(u, &g)
		expected.rate, usually = max(expected.rate, b.of(&g, favoured)), max(usually, u[weekly])
		expected.workComes = expected.workComes || u[weekly] > 0 && g[weekly*memories+middling]*p.horizon >= 1
	}
	// Tasks that come in one lump are a backlog, not a rate.
	credible := 2 * (usually + min(f.lastRates[0], f.lastRates[1]) + f.Recent[long].Tasks[flat]/(memoryLengths[long]*p.horizon))
	expected.rate, expected.latest = min(expected.rate, credible), min(f.rate(shortest, flat), credible)
	expected.latest -= 1.5 * math.Sqrt(expected.latest/(2*f.Recent[shortest].Covered)) // less what may be chance
	if expected.deviation = f.Misses.deviation(expected.rate * p.horizon); situation == surging {
		expected.deviation = f.Misses.deviation(min(expected.settled, credible) * p.horizon)
	}
	expected.deviation *= min(2*math.Sqrt(expected.rate*p.horizon), 1) // next to nothing needs no reserve
	expected.rising = situation == turning && expected.rate > expected.recent

	if len(f.open) == 0 || f.covered-f.open[len(f.open)-1].covered >= p.horizon/(forecastsAHorizon+1) {
		f.guess(f.History.usual(slotOf(wall+p.horizon/2)), &g)
		f.open = append(f.open, openForecast{situation, g, b.of(&g, favoured), f.arrived, f.covered})
	}
	return expected
}

func (f *forecaster) rate(memory, pattern int) float64 {
	return f.Recent[memory].Tasks[pattern] / f.Recent[memory].Covered
}

func (f *forecaster) remember(now, arrived, span float64, u *usual, horizon float64) {
	if elapsed := max(now-f.At, span); elapsed != f.fading.elapsed || horizon != f.fading.horizon {
		f.fading.elapsed, f.fading.horizon = elapsed, horizon
		for i, length := range memoryLengths {
			f.fading.kept[i] = math.Exp(-elapsed / (length * horizon))
		}
	}
	f.lastRates = [2]float64{arrived / span, f.lastRates[0]}
	f.At, f.arrived, f.covered = now, f.arrived+arrived, f.covered+span
	for i := range f.Recent {
		r, kept := &f.Recent[i], f.fading.kept[i]
		r.Covered = r.Covered*kept + span
		for pattern, rate := range u {
			tasks := rate * span
			if rate == unknown {
				tasks = arrived
			}
			r.Tasks[pattern] = r.Tasks[pattern]*kept + tasks
		}
	}
}

func (f *forecaster) guess(u *usual, g *guesses) {
	for memory := range f.Recent {
		r := &f.Recent[memory]
		for pattern, rate := range u {
			if rate == unknown {
				g[pattern*memories+memory] = r.Tasks[flat] / r.Covered
				continue
			}
			// How a quiet night compares with its pattern says little about the morning.
			doubt := 1 + max(rate*r.Covered-r.Tasks[pattern], 0)/4
			g[pattern*memories+memory] = rate * (r.Tasks[flat] + doubt) / (r.Tasks[pattern] + doubt)
		}
	}
}

func (f *forecaster) situation(ahead *usual, horizon float64) int {
	latest, before := f.rate(shortest, flat), f.rate(long, flat)
	if was := f.rate(long, weekly); was > 0 {
		before *= max(f.rate(shortest, weekly)/was, 1)
	}
	window := 2 * f.Recent[shortest].Covered // a fading sum varies as little as a plain one of twice its length
	if (latest-before)*window > 5*f.Misses.deviation(before*window) {
		return surging
	}
	next, present := ahead[weekly]*horizon, f.rate(short, weekly)*horizon
	if change := math.Abs(next - present); ahead[weekly] != unknown && change > present/4+math.Sqrt(present) {
		return turning
	}
	return calm
}

// score learns from the forecasts whose horizon has passed.
func (f *forecaster) score(horizon float64) {
	for len(f.open) > 0 && f.covered-f.open[0].covered >= horizon {
		made := &f.open[0]
		span, arrived := f.covered-made.covered, f.arrived-made.arrived
		kept := 1 - horizon/forecastsAHorizon/lessonsLast
		scale := f.Misses.deviation(max(made.rate*span, (made.rate*span+arrived)/2)) / span
		f.Blends[made.situation].learn(&made.guesses, arrived/span, scale, kept, favouredMemory[made.situation])
		f.Misses.learn(made.rate*span, arrived, kept)
		f.open = f.open[:copy(f.open, f.open[1:])]
	}
}
