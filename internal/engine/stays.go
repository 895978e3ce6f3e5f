package engine

import (
	"math/bits"
	"time"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// How long runs stay at each step is gathered in memory, and added now and then to records that are named like the
// tallies. A crash costs the samples of a moment.
const (
	stayRecords = "stays"
	staysEvery  = 2 * time.Second
	stayBuckets = 38   // each twice as wide as the one before, from a millisecond
	mostSamples = 1024 // past which those of a step are halved, so that the recent ones count most
	staleAfter  = 24 * time.Hour
)

// histogram is the stays at one step: the time of the latest, then each bucket's count and sum of milliseconds.
type histogram []int64

const histogramSize = 1 + 2*stayBuckets

// histograms are those of a stretch.
type histograms [machine.PartSize * histogramSize]int64

func (h *histograms) of(node int) histogram {
	return h[node%machine.PartSize*histogramSize:][:histogramSize]
}

func (h histogram) note(now machine.Time, took int64) {
	bucket := min(bits.Len64(uint64(took)), stayBuckets-1)
	h[0], h[1+2*bucket], h[2+2*bucket] = int64(now), h[1+2*bucket]+1, h[2+2*bucket]+took
}

// add lets the newer of two stand alone if the other is stale, as is that of a shard which is no node's first any more.
func (h histogram) add(other histogram) {
	switch gap := other[0] - h[0]; {
	case gap > staleAfter.Milliseconds() && other.samples() >= h.samples()/8:
		copy(h, other)
	case -gap <= staleAfter.Milliseconds() || h.samples() < other.samples()/8:
		for h[0] = max(h[0], other[0]); len(h) > 1; h, other = h[1:], other[1:] {
			h[1] += other[1]
		}
	}
}

func (h histogram) samples() (n int64) {
	for i := 1; i < len(h); i += 2 {
		n += h[i]
	}
	return n
}

func (h histogram) age() {
	for h.samples() > mostSamples {
		for i := 1; i < len(h); i += 2 {
			if count := h[i]; count > 0 {
				h[i], h[i+1] = count/2, h[i+1]/count*(count/2)
			}
		}
	}
}

// percentile returns the mean of the bucket that holds it.
func (h histogram) percentile(percent int64) protocol.Duration {
	rank := (h.samples()*percent + 99) / 100
	for i := 1; i < len(h); i += 2 {
		if rank -= h[i]; rank <= 0 && h[i] > 0 {
			return protocol.Duration(time.Duration(h[i+1]/h[i]) * time.Millisecond)
		}
	}
	return 0
}

// stays is the samples that are not stored yet.
type stays struct {
	of    map[stretch]*histograms
	order []stretch
	since machine.Time
}

// noteStays takes samples from the executions that the present turn has ended.
func (c *Core) noteStays() {
	for i := range c.turn.Settled {
		s := &c.turn.Settled[i]
		if s.Status != protocol.TaskDone || int(s.Node) >= len(c.turn.Plan.Nodes) {
			continue
		}
		place := stretch{versionOf(c.turn.Run), int(s.Node) / machine.PartSize}
		gathered := c.stays.of[place]
		if gathered == nil {
			if gathered = new(histograms); c.stays.of == nil {
				c.stays = stays{of: map[stretch]*histograms{}, since: c.now}
			}
			c.stays.of[place], c.stays.order = gathered, append(c.stays.order, place)
		}
		gathered.of(int(s.Node)).note(c.now, int64(max(c.now-s.Since, 0)))
	}
}

// addStays puts the samples into the batch, when it is time.
func (c *Core) addStays() {
	if c.stays.of == nil || c.now < c.stays.since.Add(staysEvery) && !c.noWait {
		return
	}
	for _, place := range c.stays.order {
		var stored histograms
		key := place.key(c.owned[0])
		c.readNumbers(stayRecords, key, stored[:])
		for node := range machine.PartSize {
			stored.of(node).add(c.stays.of[place].of(node))
			stored.of(node).age()
		}
		c.writeNumbers(stayRecords, key, stored[:])
	}
	c.stays = stays{}
}
