package engine

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/store"
)

// How many runs are at each step is written in the commits that move them, so it is exact after any crash. Tasks that
// workers hold are left out, and read from the runs that the store lists as claimed: while workers keep up, no step
// changes a tally. A node adds its changes to records of its own, named for its first shard, and readers sum them all.
const (
	tallyRecords = "tally"
	tallyKey     = "%s %d %d %d" // flow, version, part, shard
	maxTallies   = 4096          // in memory
)

// stretch is one part of the nodes of a flow's version.
type stretch struct {
	flowVersion
	part int
}

func (s stretch) key(shard uint8) string {
	return fmt.Sprintf(tallyKey, s.name, s.version, s.part, shard)
}

func stretchOf(key string) (s stretch, err error) {
	if _, err := fmt.Sscanf(key, tallyKey, &s.name, &s.version, &s.part, new(uint8)); err != nil {
		return s, damaged("%q names no part of a flow", key)
	}
	return s, nil
}

// counts has, for each node of a stretch, the runs that rest there, and then those that are stuck there.
type counts [2 * machine.PartSize]int64

type tally struct {
	key         string
	now, stored counts
	changed     bool
}

// tallies is this node's records, as far as it has needed them.
type tallies struct {
	of      map[stretch]*tally
	changed []*tally
}

// position is what the stored tallies hold of a run.
type position struct {
	flowVersion
	first   uint32   // see [machine.Run.Resting]
	others  []uint32 // the same for the further parts
	stuckAt flow.NodeID
}

func versionOf(run *machine.Run) flowVersion { return flowVersion{run.Plan.Flow.Name, run.Version} }

func partsOf(plan *flow.Plan) int { return (len(plan.Nodes) + machine.PartSize - 1) / machine.PartSize }

func positionOf(run *machine.Run) position {
	p := position{versionOf(run), run.Resting(0), make([]uint32, partsOf(run.Plan)-1), run.StuckAt()}
	for i := range p.others {
		p.others[i] = run.Resting(i + 1)
	}
	return p
}

// tallyRun counts a run where it is now, given which of its parts beyond the first have changed.
func (c *Core) tallyRun(run *liveRun, changedParts []int) {
	p := &run.position
	if p.version != run.Version { // it is new, or was upgraded
		c.tallyWhole(p, -1)
		*p = positionOf(run.Run)
		c.tallyWhole(p, 1)
		return
	}
	move := func(part int, was *uint32) {
		if now := run.Resting(part); now != *was {
			c.count(stretch{p.flowVersion, part}, *was&^now, -1)
			c.count(stretch{p.flowVersion, part}, now&^*was, 1)
			*was = now
		}
	}
	move(0, &p.first)
	for _, part := range changedParts {
		if part <= len(p.others) {
			move(part, &p.others[part-1])
		}
	}
	if now := run.StuckAt(); now != p.stuckAt {
		c.countStuck(p, -1)
		p.stuckAt = now
		c.countStuck(p, 1)
	}
}

func (c *Core) tallyWhole(p *position, by int64) {
	c.count(stretch{p.flowVersion, 0}, p.first, by)
	for i, nodes := range p.others {
		c.count(stretch{p.flowVersion, i + 1}, nodes, by)
	}
	c.countStuck(p, by)
}

func (c *Core) count(s stretch, nodes uint32, by int64) {
	if nodes == 0 {
		return
	}
	for t := c.tally(s); nodes != 0; nodes &= nodes - 1 {
		t.now[bits.TrailingZeros32(nodes)] += by
	}
}

func (c *Core) countStuck(p *position, by int64) {
	if id := int(p.stuckAt); id != 0 {
		c.tally(stretch{p.flowVersion, id / machine.PartSize}).now[machine.PartSize+id%machine.PartSize] += by
	}
}

// tally returns a record for changing.
func (c *Core) tally(s stretch) *tally {
	t := c.tallies.of[s]
	if t == nil {
		t = &tally{key: s.key(c.owned[0])}
		c.readNumbers(tallyRecords, t.key, t.stored[:])
		if t.now = t.stored; c.tallies.of == nil {
			c.tallies.of = map[stretch]*tally{}
		}
		c.tallies.of[s] = t
	}
	if !t.changed {
		t.changed, c.tallies.changed = true, append(c.tallies.changed, t)
	}
	return t
}

// addTallies puts the tallies that have changed into the batch.
func (c *Core) addTallies() {
	for _, t := range c.tallies.changed {
		if t.changed = false; t.now != t.stored {
			t.stored = t.now
			c.writeNumbers(tallyRecords, t.key, t.now[:])
		}
	}
	if c.tallies.changed = emptied(c.tallies.changed); len(c.tallies.of) > maxTallies {
		c.tallies.of = nil
	}
}

func (c *Core) readNumbers(kind, key string, numbers []int64) {
	record, err := c.record(c.ctx, kind, key)
	c.check(err)
	decodeNumbers(record.Data, numbers)
}

func (c *Core) writeNumbers(kind, key string, numbers []int64) {
	for len(numbers) > 1 && numbers[len(numbers)-1] == 0 {
		numbers = numbers[:len(numbers)-1]
	}
	data := make([]byte, 0, len(numbers)+16)
	for _, n := range numbers {
		data = binary.AppendVarint(data, n)
	}
	c.batch.Records = append(c.batch.Records, store.Record{Kind: kind, Key: key, Version: 1, Data: data})
}

// decodeNumbers leaves alone the numbers that the data lacks, and returns the rest of the data.
func decodeNumbers(data []byte, numbers []int64) []byte {
	for i := range numbers {
		n, size := binary.Varint(data)
		if size <= 0 {
			return nil
		}
		numbers[i], data = n, data[size:]
	}
	return data
}
