package mainframe

import (
	"slices"

	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

// A Record finds the fields in one record's bytes at a time. Reuse it: once it has seen a record of the
// largest shape, it allocates only for errors. It is not safe for concurrent use.
type Record struct {
	layout *Layout
	raw    dataset.Record
	shrink bool

	cells   []cell // the first is the record itself
	reach   int    // the end of the bytes that some item explains
	probes  []int  // where each of the layout's probes was last met
	misfits []*copybook.Item
	gaps    []gap
	settled bool // the cells hold for any record that is long enough
	failure failure
	scratch []byte
}

// A cell is where a value lies. The members of a group, or entries of a table, are adjacent cells.
type cell struct {
	offset, parent, first, count int32
	state                        state
	bit                          uint8
}

type state uint8

const (
	absent state = iota // in a view that the record's type doesn't choose
	null
	present
)

// A gap is room that a Builder leaves out where tables shrink: unused entries, or the rest of an area after a short view.
type gap struct{ from, to int }

// NewRecord returns an empty Record, ready for Load.
func (l *Layout) NewRecord() *Record {
	return &Record{layout: l, shrink: l.shrink, cells: make([]cell, 1), probes: make([]int, len(l.probes))}
}

// Load reads the counters, chooses the views and checks the length of raw, whose bytes it doesn't copy.
// Values are checked as they are read, or all at once by Check. An error is of type *InvalidError;
// the fields that were found before the fault can still be read.
func (r *Record) Load(raw dataset.Record) error {
	l := r.layout
	r.raw = raw
	end, ok := l.size, true
	if !r.settled || len(raw.Data) < l.size {
		end, ok = r.placeAll()
		r.settled = ok && !l.hasCounts && !l.hasViews && len(raw.Data) >= l.size
	}
	if !ok || !r.checkEnd(end) {
		return r.invalid()
	}
	return nil
}

// Raw returns what was loaded.
func (r *Record) Raw() dataset.Record { return r.raw }

// Misfits returns the views that are null because they don't fit the bytes. It is valid until the next Load.
func (r *Record) Misfits() []*copybook.Item { return r.misfits }

func (r *Record) placeAll() (end int, ok bool) {
	r.cells, r.misfits, r.gaps, r.reach = append(r.cells[:0], cell{parent: -1}), r.misfits[:0], r.gaps[:0], 0
	for i, f := range r.layout.probes {
		r.probes[i] = f.Item.Offset
	}
	return r.placeEntry(r.layout.storage, 0, 0)
}

// place lays n out from byte at, as a part of the group whose cell is parent.
func (r *Record) place(n *node, at int, parent int32) (end int, ok bool) {
	if n.views != nil {
		return r.placeArea(n, at, parent)
	}
	self := parent
	if n.field != nil {
		self = r.cells[parent].first + n.field.slot
	}
	if n.item.Occurs != nil {
		return r.placeTable(n, at, self)
	}
	if n.item.Kind == copybook.Group {
		return r.placeEntry(n, at, self)
	}
	return at + n.span, r.placeValue(n, at, n.item.FirstBit, self)
}

func (r *Record) placeEntry(n *node, at int, self int32) (end int, ok bool) {
	if n.field != nil {
		r.open(self, at, len(n.field.Members))
		if n.field.probe >= 0 {
			r.probes[n.field.probe] = at
		}
	}
	shift := at - n.offset // less the room that tables have given up
	for _, child := range n.children {
		childEnd, ok := r.place(child, child.offset+shift, self)
		if !ok {
			return 0, false
		}
		shift = childEnd - child.offset - child.span
	}
	end = n.offset + n.item.Size + shift
	if n.item.Picture != "" { // a field that was split into bits, perhaps not to its end
		r.reach = max(r.reach, end)
	}
	return end, true
}

func (r *Record) open(self int32, at, count int) {
	first := len(r.cells)
	r.cells = slices.Grow(r.cells, count)[:first+count]
	for i := range count {
		r.cells[first+i] = cell{parent: self}
	}
	c := &r.cells[self]
	c.state, c.offset, c.first, c.count = present, int32(at), int32(first), int32(count)
}

func (r *Record) placeValue(n *node, at, bit int, self int32) bool {
	f, end := n.field, at+n.item.Size
	if n.item.Kind == copybook.Bits {
		end = at + (bit+n.item.Digits+7)/8
	}
	r.reach = max(r.reach, end)
	if f == nil {
		return true
	}
	c := &r.cells[self]
	c.state, c.offset, c.count, c.bit = present, int32(at), int32(end-at), uint8(bit)
	if f.probe >= 0 {
		r.probes[f.probe] = at
	}
	switch left := len(r.raw.Data) - at; {
	case end <= len(r.raw.Data):
	case !r.layout.opts.AllowShort || left > 0 && f.kind.Numeric():
		c.state = null
		return r.fail(failure{field: f, cell: self, offset: at, cause: errShort})
	case left <= 0:
		c.state = null
	default:
		c.count = int32(left)
	}
	return true
}

func (r *Record) placeTable(n *node, at int, self int32) (end int, ok bool) {
	it := n.item
	count, ok := r.entries(n, at)
	if !ok {
		return 0, false
	}
	first := self
	if n.field != nil {
		r.open(self, at, count)
		first = r.cells[self].first
	}
	end = at
	for i := 0; i < count && ok; i++ {
		switch entry := first + int32(i); {
		case n.field == nil && !n.shrinks:
			i, end = count, at+count*it.Size
		case it.Kind == copybook.Group:
			end, ok = r.placeEntry(n, end, entry)
		case it.Kind == copybook.Bits:
			bit := it.FirstBit + i*it.Digits
			end, ok = at+(bit+it.Digits+7)/8, r.placeValue(n, at+bit/8, bit%8, entry)
		default:
			end, ok = end+it.Size, r.placeValue(n, end, 0, entry)
		}
	}
	if !r.shrink || count == it.Occurs.Max && !n.shrinks {
		if end < at+n.span && count < it.Occurs.Max {
			r.gaps = append(r.gaps, gap{end, at + n.span})
		}
		end = at + n.span
	}
	r.reach = max(r.reach, end)
	return end, ok
}

// entries accepts fewer than a table's stated minimum, as programs often write none.
func (r *Record) entries(table *node, at int) (count int, ok bool) {
	f := table.counter
	if f == nil {
		return table.item.Occurs.Max, true
	}
	offset := r.locate(f, table, at)
	if r.layout.opts.AllowShort && offset >= len(r.raw.Data) {
		return 0, true
	}
	count, cause := f.readCount(f.bytesIn(r.raw.Data, offset))
	if cause == nil && count > table.item.Occurs.Max {
		cause = errCount
	}
	return count, cause == nil || r.fail(failure{field: f, offset: offset, cause: cause, table: table.item})
}

// locate finds a probe for the node at byte at. One that lies ahead has not been met yet.
func (r *Record) locate(probe *Field, n *node, at int) int {
	if ahead := probe.Item.Offset - n.offset; ahead >= 0 {
		return at + ahead
	}
	return r.probes[probe.probe]
}

// checkEnd lets padding pass only where the record is expected to have some: after a short view, and
// in a fixed record that is longer than its layout.
func (r *Record) checkEnd(end int) bool {
	l, data := r.layout, r.raw.Data
	padding := r.reach
	if !l.variable || l.opts.tables() == TablesPadded {
		end, padding = l.size, l.size
	}
	switch {
	case l.opts.IgnoreExtra || len(data) <= padding:
		return true
	case l.variable && len(data) > end:
		return r.fail(failure{offset: end, cause: errExtra})
	}
	return len(l.chars.trim(data[padding:])) == 0 || r.fail(failure{offset: padding, cause: errExtra})
}
