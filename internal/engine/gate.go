package engine

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

const (
	queueRecords = "queue"
	// rereadSettings bounds how long a node that missed the news of a change goes by the old settings.
	rereadSettings = 5 * time.Second
	maxLimit       = 1 << 30
)

// gate stands before a queue that has settings. If it has a limit or a rate, each claim takes a permit. A core that
// owns every shard gives itself permits; otherwise they come from the node that owns the queue's record.
type gate struct {
	protocol.QueueSettings
	permits  int
	returned int    // permits, since the last report
	round    uint64 // of the last report, which a grant must answer
	stirred  bool   // something has happened since then

	arbiter Arbiter
	retryAt time.Time
}

func (g *gate) limited() bool { return g.Limit > 0 || g.Rate.Tasks > 0 }

// keep gives back all permits beyond a number.
func (g *gate) keep(permits int) {
	surplus := max(g.permits-permits, 0)
	g.permits, g.returned = g.permits-surplus, g.returned+surplus
}

// rank says how urgent a ticket of the queue is beside those of other queues.
func (g *gate) rank(place store.Place) store.Place {
	if g != nil {
		place.Rank = max(place.Rank, -protocol.MaxPriority) - int32(g.Priority)
	}
	return place
}

// admits reports whether a task may be handed out. No gate admits all.
func (g *gate) admits() bool { return g == nil || !g.Paused && (!g.limited() || g.permits > 0) }

// QueueShard returns the shard of a queue's record.
func QueueShard(queue string) uint8 { return KeyShard(queueRecords, queue) }

const permitsPrefix = protocol.ReservedPrefix + "permits/"

// PermitsFor returns the queue that a topic asks to have its permits dealt anew, if it is such a topic.
func PermitsFor(topic string) (queue string, ok bool) { return strings.CutPrefix(topic, permitsPrefix) }

func (c *Core) ownsAll() bool { return len(c.owned) == protocol.Shards }

// stir notes that a queue's demand has changed.
func (c *Core) stir(queue string) {
	if g := c.gates[queue]; g != nil && g.limited() && !c.ownsAll() {
		c.setStirred(queue, g, true)
	}
}

func (c *Core) setStirred(queue string, g *gate, stirred bool) {
	if g.stirred != stirred {
		g.stirred = stirred
		c.announce(permitsPrefix+queue, 0, stirred)
	}
}

func (c *Core) readSettings() {
	records, err := c.store.Records(c.ctx, queueRecords, store.KeyRange{})
	if !c.check(err) {
		return
	}
	c.settingsRead = c.now
	for queue := range c.gates {
		if _, stored := slices.BinarySearchFunc(records, queue, func(r store.Record, key string) int { return strings.Compare(r.Key, key) }); !stored { // its commit failed
			c.setGate(queue, protocol.QueueSettings{})
		}
	}
	for _, record := range records {
		var settings protocol.QueueSettings
		if err := json.Unmarshal(record.Data, &settings); err != nil {
			c.config.Log.Error("a queue's settings are damaged, so it is paused: set them again", "queue", record.Key, "error", err)
			settings = protocol.QueueSettings{Paused: true}
		}
		c.setGate(record.Key, settings)
	}
}

func (c *Core) setGate(queue string, settings protocol.QueueSettings) {
	g := c.gates[queue]
	if g == nil {
		g = &gate{}
		c.gates[queue] = g
	}
	if g.QueueSettings != settings {
		g.QueueSettings, g.round = settings, 0
		g.keep(0)
	}
	if q := c.queues[queue]; q != nil {
		if c.touch(queue); q.mayHaveWork() && !g.admits() {
			c.stir(queue) // again, in case the node that was told has gone
		}
	}
	if settings == (protocol.QueueSettings{}) {
		c.setStirred(queue, g, false)
		delete(c.gates, queue)
	}
}

// closeGates takes back all permits, which were dealt for a state that is being forgotten.
func (c *Core) closeGates() {
	for queue, g := range c.gates {
		g.round = 0
		g.keep(0)
		c.setStirred(queue, g, false)
	}
}

// demand gives back the permits that the queue has no tasks for, and says what it needs.
func (c *Core) demand(queue string, g *gate) Demand {
	d := Demand{Settings: g.QueueSettings, Held: c.leases.held[queue]}
	if q := c.queues[queue]; q != nil && !g.Paused && c.hasWork(c.touch(queue)) {
		d.Head, d.Waiting = q.head[0], len(q.head)
	}
	g.keep(d.Waiting)
	d.Unused, d.Returned, g.returned = g.permits, g.returned, 0
	return d
}

// dealOwnPermits runs before claims, and again after them to charge the rate and plan the next step.
func (c *Core) dealOwnPermits() {
	if len(c.gates) == 0 || !c.ownsAll() {
		return
	}
	var busy []string
	for queue, g := range c.gates {
		if g.retryAt = (time.Time{}); g.limited() && (c.queues[queue] != nil || g.arbiter.out > 0) {
			busy = append(busy, queue)
		}
	}
	slices.Sort(busy) // so that a replay is the same
	for _, queue := range busy {
		g := c.gates[queue]
		grants, retryAt := g.arbiter.Deal(c.now.Clock(), []Demand{c.demand(queue, g)})
		g.permits, g.retryAt = g.permits+grants[0], retryAt
		if q := c.queues[queue]; grants[0] > 0 && q.polls.Len() > 0 {
			g.retryAt = c.now.Clock() // in case this step's claims have been made already
		}
	}
}

// nextForGates returns when the gates next need a step.
func (c *Core) nextForGates() machine.Time {
	next := machine.Time(math.MaxInt64)
	if len(c.gates) > 0 {
		next = c.settingsRead.Add(rereadSettings)
	}
	for _, g := range c.gates {
		if !g.retryAt.IsZero() && c.ownsAll() {
			next = min(next, machine.At(g.retryAt.Add(time.Millisecond-1)))
		}
	}
	return next
}
