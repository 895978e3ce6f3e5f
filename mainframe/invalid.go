package mainframe

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// Causes are fixed values, because views fail all the time and must not allocate.
var (
	errShort       = errors.New("the record ends before this field does")
	errExtra       = errors.New("unexplained bytes")
	errCount       = errors.New("not a possible count")
	errUnknownType = errors.New("no view is given for this record type")
)

// An InvalidError says why some bytes of a record can't be read.
type InvalidError struct {
	File   string
	Record int64
	// Field is a path with subscripts from 1, such as ORDER.LINE[2].PRICE. It is empty for bytes that are in no field.
	Field string
	// Offset counts from 0 in the record, and FileOffset in the file.
	Offset     int
	FileOffset int64
	Bytes      []byte
	Reason     string
	// Hint names an option that would accept such bytes, if there is one.
	Hint string
}

func (e *InvalidError) Error() string {
	const shown = 40
	text := fmt.Sprintf("record %d", e.Record)
	if e.File != "" {
		text = e.File + ": " + text
	}
	if e.Field != "" {
		text += ", field " + e.Field
	}
	text += fmt.Sprintf(", offset %d (byte %d of the file)", e.Offset, e.FileOffset)
	if len(e.Bytes) > shown {
		text += fmt.Sprintf(", bytes %X...", e.Bytes[:shown])
	} else if len(e.Bytes) > 0 {
		text += fmt.Sprintf(", bytes %X", e.Bytes)
	}
	return text + ": " + e.Reason
}

// A failure is an InvalidError before anyone has asked for it.
type failure struct {
	field  *Field
	cell   int32 // 0 if the field has no cell
	offset int
	cause  error
	table  *copybook.Item // whose counter is at fault
	area   *copybook.Item // of which no view fits
}

// closerThan tells which of two views came nearer to fitting: one that the record is long enough for, and
// then the one that got farther.
func (f failure) closerThan(other failure) bool {
	if short, otherShort := errors.Is(f.cause, errShort), errors.Is(other.cause, errShort); short != otherShort {
		return otherShort
	}
	return f.offset > other.offset
}

func (r *Record) fail(f failure) bool {
	r.failure = f
	return false
}

func (r *Record) invalid() *InvalidError {
	f, data := r.failure, r.raw.Data
	e := &InvalidError{File: r.raw.File, Record: r.raw.Number, Offset: f.offset, FileOffset: r.raw.Offset + int64(f.offset), Reason: f.cause.Error()}
	if f.field == nil {
		e.Bytes = slices.Clone(data[f.offset:])
	} else {
		e.Field, e.Bytes = r.pathOf(f.field, f.cell), slices.Clone(f.field.bytesIn(r.raw.Data, f.offset))
		e.Hint = f.field.hintFor(e.Bytes)
	}
	switch {
	case errors.Is(f.cause, errExtra):
		e.Reason = fmt.Sprintf("the record has %d bytes, and the last %d are unexplained by the layout", len(data), len(e.Bytes))
		e.Hint = "--ignore-extra drops such bytes"
		if r.shrink && len(data) <= r.layout.size && r.layout.hasCounts {
			e.Hint = "if tables don't shrink here, use --tables max; if the record is filled up after them, --tables padded"
		}
	case errors.Is(f.cause, errShort):
		e.Reason = endsEarly(data)
		e.Hint = "--allow-short makes missing fields null"
	case errors.Is(f.cause, errCount):
		e.Reason = fmt.Sprintf("it counts the entries of %s, so it must be from 0 to %d", f.table, f.table.Occurs.Max)
	case errors.Is(f.cause, errUnknownType):
		if len(e.Bytes) < f.field.size {
			e.Reason = endsEarly(data)
		} else if text, err := f.field.appendText(nil, e.Bytes, f.field.Item.FirstBit); err == nil {
			e.Reason = fmt.Sprintf("no view is given for the record type %q", text)
		}
		e.Hint = "--view VIEW:" + f.field.Name + "=* takes every other type"
	}
	if f.area != nil {
		e.Reason = fmt.Sprintf("none of the views of %s fits; in the closest, %s", f.area, e.Reason)
	}
	if r.layout.hasCounts && !r.shrink { // misplaced tables make any field look wrong
		const tables = "tables were read with room for every entry; if they take only what they use, try --tables shrink or --tables padded"
		e.Hint = strings.TrimSuffix(tables+"\nhint: "+e.Hint, "\nhint: ")
	}
	return e
}

func endsEarly(record []byte) string {
	return fmt.Sprintf("the record has only %d bytes, and ends before this field does", len(record))
}

func (r *Record) pathOf(f *Field, index int32) string {
	if index <= 0 || f.Parent == nil {
		return f.Path()
	}
	name, group := f.Name, r.cells[index].parent
	if f.table {
		name += fmt.Sprintf("[%d]", index-r.cells[group].first+1)
		group = r.cells[group].parent
	}
	if f.Parent.Parent == nil {
		return name
	}
	return r.pathOf(f.Parent, group) + "." + name
}

func (f *Field) hintFor(data []byte) string {
	if len(data) < f.size || !f.holdsDigits() {
		return ""
	}
	var n number
	if fill := data[0]; (fill == 0 || fill == 0xFF) && allAre(data, fill) {
		return fmt.Sprintf("--null-fill %02X reads such a number as null", fill)
	}
	if f.kind == copybook.Packed || f.readNumber(&n, data, 0) == nil {
		return ""
	}
	if f.readTyped(&n, data, true) {
		return "--padded-numbers reads numbers that were typed like text"
	}
	if last := len(data) - 1; f.kind == copybook.Zoned && !f.Item.Signed && f.layout.chars.punches[data[last]] != 0 && f.readZoned(&n, data[:last]) == nil {
		return "the last digit may carry a sign, but the picture has no S"
	}
	if c := data[0]; f.layout.chars.page.EBCDIC() && '0' <= c && c <= '9' {
		return "these look like ASCII digits: try --codepage ascii"
	} else if !f.layout.chars.page.EBCDIC() && 0xF0 <= c && c <= 0xF9 {
		return "these look like EBCDIC digits: try --codepage 037"
	}
	return ""
}
