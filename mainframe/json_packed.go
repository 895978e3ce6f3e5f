package mainframe

import (
	"encoding/binary"
	"slices"
)

// A packedRun is short packed numbers that follow each other, in a group or a table. Files of amounts
// are mostly such runs, so they are written to JSON in a loop that makes no calls.
type packedRun []*packedStep

type packedStep struct {
	shortPacked
	head      keyHead // the key, and then a minus sign
	keyLength uint8
	word      int // where the eight bytes that end with the number start, from the layout's first byte
}

// entriesInRun is how many of a table's entries are written at a time.
const entriesInRun = 64

func (f *Field) newPackedStep(key []byte, offset int) *packedStep {
	return &packedStep{f.packed, newKeyHead(append(slices.Clip(key), '-')), uint8(len(key)), offset + f.size - 8}
}

// linkPackedRuns gives each short packed field at or below n the run that starts with it.
func (n *node) linkPackedRuns() {
	var adjacent []*Field
	for _, child := range n.children {
		child.linkPackedRuns()
		f := child.field
		usable := f != nil && f.packed.usable
		if usable && f.table {
			for i := range min(f.Item.Occurs.Max, entriesInRun) {
				f.entryRun = append(f.entryRun, f.newPackedStep([]byte(","), f.Item.Offset+i*f.size))
			}
		}
		if usable && !f.table && n.views == nil && len(f.key.text) < keyRoom {
			adjacent = append(adjacent, f)
		} else {
			linkRun(adjacent)
			adjacent = nil
		}
	}
	linkRun(adjacent)
}

func linkRun(fields []*Field) {
	run := make(packedRun, len(fields))
	for i, f := range fields {
		run[i], f.run = f.newPackedStep(f.key.text, f.Item.Offset), run[i:]
	}
}

// append writes numbers for as long as they are valid. They lie shift bytes after their places in the layout.
func (run packedRun) append(dst, data []byte, shift int) (_ []byte, done int) {
	const room = 256 + packedRoom // past any uint8, which spares the checks of bounds
	if run[0].word+shift < 0 || run[len(run)-1].word+shift+8 > len(data) {
		return dst, 0
	}
	n := len(dst)
	dst = slices.Grow(dst, len(run)*(keyRoom+packedRoom)+room)
	for i, step := range run {
		from := step.word + shift
		word := binary.BigEndian.Uint64(data[from:from+8:from+8]) & step.field
		if !step.valid(word) {
			return dst[:n], i
		}
		at := step.keyLength + uint8(step.minus(word))
		halves, length := step.align(word)
		out := (*[room]byte)(dst[n : n+room : n+room])
		step.head.put((*[keyRoom]byte)(out[:]))
		if putHalves((*[halvesPut + 1]byte)(out[at:]), halves); step.long {
			putHalves((*[halvesPut + 1]byte)(out[at+halvesPut:]), halves<<(4*halvesPut))
		}
		n += int(at) + length
	}
	return dst[:n], len(run)
}
