package engine

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// SetQueueCall changes a queue's settings. Other nodes learn of it by [RereadCall], or within seconds.
func SetQueueCall(change protocol.QueueChange) (*Query[protocol.QueueSettings], error) {
	return query(func(c *Core) (settings protocol.QueueSettings, err error) {
		if !c.shards[QueueShard(change.Queue)] {
			return settings, ErrNotOwner
		}
		if g := c.gates[change.Queue]; g != nil {
			settings = g.QueueSettings
		}
		settings = protocol.QueueSettings{
			Paused: *cmp.Or(change.Paused, &settings.Paused), Limit: *cmp.Or(change.Limit, &settings.Limit),
			Rate: *cmp.Or(change.Rate, &settings.Rate), Priority: *cmp.Or(change.Priority, &settings.Priority),
		}
		record := store.Record{Kind: queueRecords, Key: change.Queue}
		record.Data, _ = json.Marshal(settings) // numbers only
		c.writeRecord(record)
		c.setGate(change.Queue, settings)
		return settings, nil
	}), checkQueueChange(change)
}

// RereadCall makes a core read the queues' settings from the store.
func RereadCall() *Query[bool] {
	q := query(func(*Core) (bool, error) { return true, nil })
	q.rereads = true // before any call of its step has changed them
	return q
}

// DemandCall asks what a limited queue needs on this node. It voids the grants for all earlier answers.
func DemandCall(queue string) *Query[Demand] {
	return query(func(c *Core) (Demand, error) {
		g := c.gates[queue]
		if g == nil || c.ownsAll() {
			return Demand{Shards: c.shards}, nil
		}
		d := c.demand(queue, g)
		g.round = c.random.Uint64() | 1
		d.Shards, d.Round = c.shards, g.round
		c.setStirred(queue, g, false)
		return d, nil
	})
}

// GrantCall adds to the permits of a queue, unless the demand that it answers is out of date.
func GrantCall(queue string, round uint64, permits int) *Query[bool] {
	return query(func(c *Core) (bool, error) {
		g := c.gates[queue]
		if g == nil || round == 0 || g.round != round {
			return false, nil
		}
		g.permits, g.round = g.permits+permits, 0
		c.touch(queue)
		return true, nil
	})
}
