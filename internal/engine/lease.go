package engine

import (
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// slot is a task of a run.
type slot struct {
	run  protocol.RunID
	node flow.NodeID
}

// attempt is one claim of a slot.
type attempt struct {
	slot
	claim machine.Seq
}

// claimID names an attempt without its node, whose number an upgrade may change while a worker has the token.
type claimID struct {
	run   protocol.RunID
	claim machine.Seq
}

func (a attempt) id() claimID { return claimID{a.run, a.claim} }

func (a attempt) nodeIn(run *liveRun) flow.NodeID {
	return run.NodeOf(machine.Attempt{Node: a.node, Claim: a.claim})
}

// lease says until when a worker holds an attempt. The claim is stored, but its end lives in memory only.
type lease struct {
	attempt
	queue   string
	worker  string
	request uint64
	until   machine.Time
	revoked bool

	links[lease]
}

// leases keeps leases in the order of their ends, which is that of their renewals since all are equally long.
type leases struct {
	byClaim   map[claimID]*lease
	byRequest map[uint64]*claims
	held      map[string]int // by queue
	byEnd     line[lease, *lease]
}

// claims is what one work call claimed.
type claims struct {
	attempts []attempt
	held     int
}

func (ls *leases) first() *lease { return ls.byEnd.first }

func (ls *leases) add(l *lease) {
	if ls.byClaim == nil {
		ls.byClaim, ls.byRequest, ls.held = map[claimID]*lease{}, map[uint64]*claims{}, map[string]int{}
	}
	ls.byClaim[l.id()] = l
	ls.held[l.queue]++
	ls.byEnd.push(l)
	if l.request == 0 {
		return
	}
	group := ls.byRequest[l.request]
	if group == nil {
		group = &claims{}
		ls.byRequest[l.request] = group
	}
	group.attempts = append(group.attempts, l.attempt)
	group.held++
}

func (ls *leases) remove(l *lease) {
	delete(ls.byClaim, l.id())
	if ls.held[l.queue]--; ls.held[l.queue] == 0 {
		delete(ls.held, l.queue)
	}
	ls.byEnd.remove(l)
	if group := ls.byRequest[l.request]; group != nil {
		if group.held--; group.held == 0 {
			delete(ls.byRequest, l.request)
		}
	}
}

func (ls *leases) find(a attempt) *lease { return ls.byClaim[a.id()] }

func (ls *leases) renew(a attempt, worker string, until machine.Time) bool {
	l := ls.find(a)
	if l == nil || l.revoked {
		return false
	}
	l.worker, l.until = worker, until // the name is not stored, so this is how it is learnt after a restart
	ls.byEnd.moveToEnd(l)
	return true
}

func (ls *leases) extend(by machine.Time) {
	for l := ls.first(); l != nil; l = l.after {
		l.until += by
	}
}

// ofRequest lists the attempts that a work call claimed and that are still held.
func (ls *leases) ofRequest(request uint64) []attempt {
	group := ls.byRequest[request]
	if group == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(group.attempts), func(a attempt) bool { return ls.find(a) == nil })
}

func (c *Core) leaseEnd() machine.Time { return c.now.Add(c.config.Lease) }

func (c *Core) release(id claimID) {
	if l := c.leases.byClaim[id]; l != nil {
		c.meter(l.queue, 0, 1)
		c.leases.remove(l)
		c.stir(l.queue)
	}
}

func (c *Core) revoke(id claimID) {
	if l := c.leases.byClaim[id]; l != nil {
		l.revoked = true
		c.noteLoss(l)
	}
}

func (c *Core) lapseLeases() {
	var lapsed []*lease
	var ids []protocol.RunID
	for l := c.leases.first(); l != nil && l.until <= c.now && len(lapsed) < c.config.PageSize; l = l.after {
		lapsed, ids = append(lapsed, l), append(ids, l.run)
	}
	c.load(ids)
	for _, l := range lapsed {
		if c.err != nil || c.leases.find(l.attempt) == nil {
			continue
		}
		c.release(l.id())
		if !l.revoked {
			c.noteLoss(l)
		}
		if run, err := c.run(l.run); err == nil {
			c.begin(run, "").Lapse(l.nodeIn(run))
			c.end(run)
		}
	}
}
