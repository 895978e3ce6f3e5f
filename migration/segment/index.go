package segment

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

// index finds the records of one source by their keys. A hash only says where to look: keys are compared in full.
type index struct {
	seed  maphash.Seed
	slots []uint64 // half a hash, and then a position plus one
	keys  []byte
	ends  []uint32 // of each record's key, which is empty if it has none
}

// newIndex has room for the largest source, and is used for each in turn.
func newIndex(most int) *index {
	return &index{seed: maphash.MakeSeed(), slots: make([]uint64, slotsFor(most)), ends: make([]uint32, 0, most+1)}
}

func slotsFor(records int) int { return records + records/3 + 1 }

func (x *index) reset(records int) {
	x.slots, x.keys, x.ends = x.slots[:slotsFor(records)], x.keys[:0], append(x.ends[:0], 0)
	clear(x.slots)
}

func (x *index) key(position uint32) []byte { return x.keys[x.ends[position]:x.ends[position+1]] }

// probe returns the slot that has the key, or the empty one where it belongs, and the part of the hash to keep there.
func (x *index) probe(key []byte) (slot *uint64, tag uint64) {
	hash := maphash.Bytes(x.seed, key)
	i, _ := bits.Mul64(hash, uint64(len(x.slots)))
	for tag = hash << 32; ; i++ {
		if i == uint64(len(x.slots)) {
			i = 0
		}
		if slot = &x.slots[i]; *slot == 0 || *slot>>32 == tag>>32 && bytes.Equal(x.key(uint32(*slot)-1), key) {
			return slot, tag
		}
	}
}

func (x *index) find(key []byte) (position int, found bool) {
	slot, _ := x.probe(key)
	return int(uint32(*slot)) - 1, *slot != 0
}

// add takes positions in rising order, and returns that of the first record with the key.
func (x *index) add(position int, key []byte) (first int) {
	x.fill(position)
	if len(x.keys) == 0 { // the first key is taken as typical, which spares copies of a growing slice
		x.keys = slices.Grow(x.keys, min(len(key), 32)*len(x.slots)*13/16)
	}
	x.keys = append(x.keys, key...)
	x.ends = append(x.ends, uint32(len(x.keys)))
	slot, tag := x.probe(key)
	if *slot == 0 {
		*slot = tag | uint64(position+1)
	}
	return int(uint32(*slot)) - 1
}

// fill notes that the records before a position, which were not added, have no key.
func (x *index) fill(position int) {
	for len(x.ends) <= position {
		x.ends = append(x.ends, uint32(len(x.keys)))
	}
}

// sorted returns the positions of all records, in the low halves of its result, by their keys. It ends the index's
// use, since it takes the memory of its slots.
func (x *index) sorted(records int) []uint64 {
	x.fill(records)
	order := x.slots[:records]
	for i := range order {
		order[i] = uint64(i)
	}
	x.sort(order, 0)
	return order
}

// sort orders by four bytes of the keys at a time, held beside the positions, so that a comparison reads no key.
func (x *index) sort(order []uint64, depth int) {
	if len(order) <= 8 {
		slices.SortFunc(order, func(a, b uint64) int {
			return cmp.Or(bytes.Compare(x.key(uint32(a)), x.key(uint32(b))), cmp.Compare(uint32(a), uint32(b)))
		})
		return
	}
	more := false
	for i, entry := range order {
		var head [4]byte
		key := x.key(uint32(entry))
		copy(head[:], key[min(depth, len(key)):])
		order[i], more = uint64(binary.BigEndian.Uint32(head[:]))<<32|uint64(uint32(entry)), more || len(key) > depth+len(head)
	}
	slices.Sort(order)
	for more && len(order) > 0 {
		n := 1
		for n < len(order) && order[n]>>32 == order[0]>>32 {
			n++
		}
		x.sort(order[:n], depth+4)
		order = order[n:]
	}
}
