package engine

import (
	"slices"
	"strings"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// takeOver rebuilds memory from the store: after a start, a failed step, or a change of shards.
func (c *Core) takeOver() {
	before := c.leases
	c.leases = leases{}
	defer func() {
		if c.ready = c.err == nil; !c.ready {
			c.leases = before
		}
	}()
	if len(c.owned) == 0 {
		return
	}
	if !c.check(c.store.Settle(c.ctx)) {
		return
	}
	c.cache.reset() // a run that a caller read before now may lack a commit that landed late
	names, err := c.store.Queues(c.ctx)
	c.check(err)
	for _, name := range slices.DeleteFunc(names, isStaffList) {
		q := c.touch(name)
		q.spilled, q.bound = true, store.Front
	}
	for after := (store.Wake{}); c.err == nil; {
		claimed, err := c.store.Wakes(c.ctx, c.shards, after, store.Claimed, c.config.PageSize)
		if !c.check(err) || len(claimed) == 0 {
			return
		}
		after = claimed[len(claimed)-1]
		c.load(runsOf(claimed))
		for _, wake := range claimed {
			if run, err := c.run(wake.Run); err == nil {
				c.grantLeases(run, &before)
			}
		}
	}
}

// grantLeases gives each claim of a run a fresh lease, so that downtime lapses none. A call that the server itself
// was making is over, unless it was this core that handed it out.
func (c *Core) grantLeases(run *liveRun, before *leases) {
	c.wakes.set(run.ID, int64(run.NextWake()), true)
	var over []flow.NodeID
	for held := range run.Leases() {
		node := run.NodeOf(held.Attempt)
		l := &lease{attempt: attempt{slot{run.ID, held.Node}, held.Claim}, queue: run.Queue(node)}
		l.request, l.until, l.revoked = held.Request, c.leaseEnd(), held.Revoked
		if known := before.find(l.attempt); known != nil {
			l.worker = known.worker
		} else if strings.HasPrefix(l.queue, protocol.ReservedPrefix) {
			over = append(over, node)
		}
		c.leases.add(l)
	}
	for _, node := range over {
		c.begin(run, "").Interrupt(node)
		c.end(run)
	}
}
