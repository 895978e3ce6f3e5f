package segment

import (
	"encoding/binary"
	"iter"

	"github.com/segno-flow/segno/migration/plan"
)

// Column is one kind of key of a source's records: their own, or those of one link.
type Column struct {
	ID  int
	Key *plan.Key
}

// OwnKeys is the column of a source's own keys.
func OwnKeys(s *plan.Source) Column { return Column{2 * s.Index, s.Key} }

// LinkKeys is the column of the keys that a link's records hold.
func LinkKeys(l *plan.Link) Column { return Column{2*l.Index + 1, l.Key} }

// ColumnsOf lists all columns of a source.
func ColumnsOf(s *plan.Source) (columns []Column) {
	if s.Key != nil {
		columns = append(columns, OwnKeys(s))
	}
	for _, l := range s.Links {
		columns = append(columns, LinkKeys(l))
	}
	return columns
}

// KeyBlock gathers keys, each with the position of its record among those of its source.
type KeyBlock struct {
	Data []byte
	last int
}

// Add takes positions in rising order.
func (b *KeyBlock) Add(position int, key []byte) {
	b.Data = binary.AppendUvarint(b.Data, uint64(position-b.last))
	b.Data = append(binary.AppendUvarint(b.Data, uint64(len(key))), key...)
	b.last = position
}

// Reset begins another block.
func (b *KeyBlock) Reset() { b.Data, b.last = b.Data[:0], 0 }

// Keys yields the positions and keys of a block's data.
func Keys(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for position := 0; len(data) > 0; {
			step, n := binary.Uvarint(data)
			size, m := binary.Uvarint(data[n:])
			position, data = position+int(step), data[n+m:]
			if !yield(position, data[:size]) {
				return
			}
			data = data[size:]
		}
	}
}
