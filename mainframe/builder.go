package mainframe

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

// A Builder makes records. It never cuts or rounds a decimal or a text to fit. It is not safe for
// concurrent use.
type Builder struct {
	layout *Layout
	empty  []byte
	data   []byte // with every table at its maximum, so that each field has one place
	record *Record
}

// NewBuilder returns a Builder that has been Reset.
func (l *Layout) NewBuilder() *Builder {
	b := &Builder{layout: l, empty: bytes.Repeat([]byte{l.chars.blank}, l.size), record: l.NewRecord()}
	b.record.shrink = false
	b.clear(l.storage, 0)
	b.Reset()
	return b
}

// clear empties the fields of each first view for which blanks won't do.
func (b *Builder) clear(n *node, shift int) {
	if n.views != nil {
		b.clear(n.children[0], shift)
		return
	}
	switch it, data := n.item, b.empty[n.offset+shift:][:n.span]; {
	case it.Kind == copybook.Group && it.Picture == "":
		for entry := 0; entry < n.span; entry += it.Size {
			for _, child := range n.children {
				b.clear(child, shift+entry)
			}
		}
	case it.Kind == copybook.National || it.Kind == copybook.UTF8:
		copy(data, bytes.Repeat(b.layout.chars.padding(it.Kind), n.span))
	case it.Kind == copybook.Group || it.Kind >= copybook.Binary || it.Usage == "COMP-6":
		clear(data)
	}
}

// Reset makes text empty, display and packed numbers null, and other numbers zero.
func (b *Builder) Reset() { b.data = append(b.data[:0], b.empty...) }

// Set gives a field its text, or a number written out. It takes an index, from 0, for each table that
// the field is, or is in.
func (b *Builder) Set(f *Field, value string, indexes ...int) error {
	data, bit, err := b.locate(f, indexes)
	if err != nil {
		return fmt.Errorf("set %s to %q: %w", f.Path(), value, err)
	}
	return f.encode(data, bit, value)
}

// SetDecimal is Set for a number, without the way through text.
func (b *Builder) SetDecimal(f *Field, value Decimal, indexes ...int) error {
	if !f.kind.Numeric() || f.kind == copybook.Float {
		return b.Set(f, value.String(), indexes...)
	}
	data, bit, err := b.locate(f, indexes)
	if err == nil {
		err = f.encodeNumber(data, bit, value)
	}
	if err != nil {
		return fmt.Errorf("set %s to %s: %w", f.Path(), value, err)
	}
	return nil
}

func (b *Builder) locate(f *Field, indexes []int) (data []byte, bit int, err error) {
	if f.kind == copybook.Group || f.layout != b.layout {
		return nil, 0, errors.New("it is a group, or belongs to another layout")
	}
	bit = 8*f.Item.Offset + f.Item.FirstBit
	for table := f; table != nil; table = table.Parent {
		if !table.table {
			continue
		}
		last := len(indexes) - 1
		if last < 0 || indexes[last] < 0 || indexes[last] >= table.Item.Occurs.Max {
			return nil, 0, fmt.Errorf("%s takes an index from 0 to %d", table.Name, table.Item.Occurs.Max-1)
		}
		bit, indexes = bit+indexes[last]*table.widthInBits(), indexes[:last]
	}
	if len(indexes) > 0 {
		return nil, 0, errors.New("there are more indexes than tables")
	}
	return b.data[bit/8 : (bit+f.widthInBits()+7)/8], bit % 8, nil
}

// Append appends the record. Tables have as many entries as their counters say, so those must be set.
func (b *Builder) Append(dst []byte) ([]byte, error) {
	r := b.record
	r.raw = dataset.Record{Data: b.data}
	if _, ok := r.placeAll(); !ok {
		e := r.invalid()
		return dst, fmt.Errorf("build a record: field %s: %s", e.Field, e.Reason)
	}
	if !b.layout.shrink {
		return append(dst, b.data...), nil
	}
	start, from := len(dst), 0
	slices.SortFunc(r.gaps, func(a, b gap) int { return a.from - b.from })
	for _, unused := range r.gaps {
		dst, from = append(dst, b.data[from:max(from, unused.from)]...), max(from, unused.to)
	}
	end := len(b.data)
	if b.layout.opts.framed() || b.layout.opts.LengthField != "" {
		end = max(from, r.reach) // the record ends with its view
	}
	dst = append(dst, b.data[from:end]...)
	for b.layout.opts.tables() == TablesPadded && len(dst) < start+b.layout.size {
		dst = append(dst, b.layout.chars.blank)
	}
	return dst, nil
}
