package policy

import "math"

const (
	slotSeconds  = 300
	slotsADay    = 24 * 60 * 60 / slotSeconds
	slotsAWeek   = 7 * slotsADay
	daysCompared = 7
	weeksKept    = 5
	neighbours   = 2 // slots on each side that may be averaged with one
	slotsKept    = weeksKept*slotsAWeek + 2*neighbours
	unknown      = -1
)

// The patterns that arrivals may follow.
const (
	flat = iota
	daily
	weekly
	patterns
)

// usual is the rate of arrivals that each pattern expects in a slot, or unknown.
type usual [patterns]float64

// history keeps the rate of arrivals in each slot of the wall clock, so a pattern stays with local time.
type history struct {
	Rates            []float32 // a ring of the slots before Slot
	Slot             int64
	Arrived, Covered float64 // of Slot, so far

	known [32]struct {
		slot int64
		usual
	}
}

func slotOf(wall float64) int64 { return int64(math.Floor(wall / slotSeconds)) }

func ring(slot int64, size int) int { return int((slot%int64(size) + int64(size)) % int64(size)) }

func (h *history) add(slot int64, arrived, covered float64) {
	if len(h.Rates) != slotsKept {
		h.Rates, h.Slot = make([]float32, slotsKept), slot-slotsKept
	}
	if slot != h.Slot {
		for passed := max(h.Slot, slot-slotsKept); passed < slot; passed++ {
			h.Rates[ring(passed, slotsKept)] = unknown
		}
		if h.Covered >= slotSeconds/2 && slot-h.Slot < slotsKept {
			h.Rates[ring(h.Slot, slotsKept)] = float32(h.Arrived / h.Covered)
		}
		h.Slot, h.Arrived, h.Covered = slot, 0, 0
	}
	h.Arrived, h.Covered = h.Arrived+arrived, h.Covered+covered
}

// usual returns what the patterns expect of the present slot or a near one.
func (h *history) usual(slot int64) *usual {
	k := &h.known[ring(slot, len(h.known))]
	if k.slot != slot || k.usual[flat] == 0 {
		k.slot, k.usual = slot, usual{unknown, h.smoothed(slot, slotsADay, daysCompared), h.smoothed(slot, slotsAWeek, weeksKept)}
		if k.usual[weekly] == unknown {
			k.usual[weekly] = k.usual[daily]
		}
	}
	return &k.usual
}

// smoothed averages a slot with those neighbours that differ from it by no more than chance, which keeps steps sharp.
func (h *history) smoothed(slot, period int64, periods int) float64 {
	own, samples := h.typical(slot, period, periods)
	if samples == 0 {
		return unknown
	}
	sum, count := 0.0, 0.0
	for near := slot - neighbours; near <= slot+neighbours; near++ {
		other, has := h.typical(near, period, periods)
		if variance := (own + other) / slotSeconds / float64(samples); has > 0 && (own-other)*(own-other) <= 9*variance {
			sum, count = sum+other, count+1
		}
	}
	return sum / count
}

// typical is the mean of the same slot in earlier periods, without the highest and lowest: one spike or holiday
// makes no pattern.
func (h *history) typical(slot, period int64, periods int) (rate float64, samples int) {
	sum, lowest, highest := 0.0, math.Inf(1), 0.0
	for range periods {
		if slot -= period; slot >= h.Slot || slot < h.Slot-int64(len(h.Rates)) {
			continue
		}
		if rate := float64(h.Rates[ring(slot, slotsKept)]); rate != unknown {
			sum, lowest, highest, samples = sum+rate, min(lowest, rate), max(highest, rate), samples+1
		}
	}
	if samples >= 3 {
		return max(sum-lowest-highest, 0) / float64(samples-2), samples
	}
	return sum / float64(max(samples, 1)), samples
}
