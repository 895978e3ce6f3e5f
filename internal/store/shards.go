package store

import "github.com/segno-flow/segno/protocol"

// Shards is a set of shards.
type Shards [protocol.Shards]bool

// AllShards is what the only node of a store owns.
func AllShards() Shards {
	var all Shards
	for i := range all {
		all[i] = true
	}
	return all
}

// Has reports whether a run is in one of the shards.
func (s *Shards) Has(run protocol.RunID) bool { return s[run.Shard()] }

// List returns the shards in order.
func (s *Shards) List() []uint8 {
	var list []uint8
	for shard, in := range s {
		if in {
			list = append(list, uint8(shard))
		}
	}
	return list
}
