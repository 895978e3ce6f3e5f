package mainframe

import (
	"cmp"
	"fmt"

	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

// A Reader returns raw records, and the Layout that reads them.
type Reader struct {
	*dataset.Reader
	layout *Layout
}

// Open opens files that have the layout of book, or the volumes of a tape. The caller closes the Reader.
func Open(book *copybook.Copybook, opts Options, paths ...string) (*Reader, error) {
	layout, err := NewLayout(book, opts)
	if err != nil {
		return nil, err
	}
	shape, err := layout.shape()
	if err != nil {
		return nil, err
	}
	records, err := dataset.Open(opts.Framing, shape, paths...)
	if err != nil {
		return nil, err
	}
	if records.Variable() && !layout.variable && opts.Framing.Format != dataset.Lines { // the labels of a tape say so
		opts.Framing.Format = dataset.VB
		if layout, err = NewLayout(book, opts); err != nil {
			records.Close()
			return nil, err
		}
	}
	return &Reader{Reader: records, layout: layout}, nil
}

// Layout returns the layout of the records.
func (r *Reader) Layout() *Layout { return r.layout }

func (l *Layout) shape() (shape dataset.Shape, err error) {
	shape = dataset.Shape{Size: l.size, Shrinks: l.hasCounts, EBCDIC: l.chars.page.EBCDIC()}
	switch {
	case l.opts.LengthField != "":
		shape.Measure, err = l.measureByField()
	case l.variable && !l.opts.framed() && l.hasCounts:
		shape.Measure = l.NewRecord().measure
	}
	return shape, err
}

func (r *Record) measure(head []byte) (int, error) {
	r.raw.Data = head
	end, ok := r.placeAll()
	if !ok {
		e := r.invalid()
		return 0, fmt.Errorf("field %s, offset %d, bytes %X: %s", e.Field, e.Offset, e.Bytes, e.Reason)
	}
	return end, nil
}

func (l *Layout) measureByField() (func([]byte) (int, error), error) {
	f, err := l.fieldNear(l.opts.LengthField, cmp.Or(l.chosen, l.book.Records[0]))
	if err != nil {
		return nil, fmt.Errorf("--length-field: %w", err)
	}
	if !f.kind.Numeric() || f.kind == copybook.Float || !l.hasFixedOffset(f) {
		return nil, fmt.Errorf("--length-field: %s is not one whole number at a fixed offset", f.Name)
	}
	return func(head []byte) (int, error) {
		data := f.bytesIn(head, f.Item.Offset)
		length, cause := f.readCount(data)
		if cause != nil {
			return 0, fmt.Errorf("field %s, bytes %X: %w", f.Path(), data, cause)
		}
		if length += l.opts.LengthAdjust; length < f.Item.Offset+f.size {
			return 0, fmt.Errorf("field %s, bytes %X: a record of %d bytes can't hold this field; check --length-adjust", f.Path(), data, length)
		}
		return length, nil
	}, nil
}

func (l *Layout) hasFixedOffset(f *Field) bool {
	for above := f; above != nil; above = above.Parent {
		if above.table {
			return false
		}
	}
	return l.tableThatMoves(f, 0) == nil
}
