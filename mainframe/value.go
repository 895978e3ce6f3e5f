package mainframe

import (
	"fmt"
	"iter"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A Value is a field of a loaded Record: a group, a table, an entry of one, or an elementary value.
// It is valid until the next Load.
type Value struct {
	record *Record
	field  *Field
	index  int32 // of its cell; -1 if it has none
	table  bool  // the whole table, not one entry
}

// Root returns the record as a group.
func (r *Record) Root() Value { return Value{record: r, field: r.layout.root} }

// Get returns a field of the record's layout. It takes an index, from 0, for each table above the field.
// One more selects an entry of the field itself. With a wrong number of indexes, it panics.
func (r *Record) Get(f *Field, indexes ...int) Value {
	v, rest := r.find(f, indexes)
	if len(rest) > 0 {
		v, rest = v.Entry(rest[0]), rest[1:]
	}
	if len(rest) > 0 || f.layout != r.layout {
		panic("mainframe: too many indexes for " + f.Path() + ", or it belongs to another layout")
	}
	return v
}

func (r *Record) find(f *Field, indexes []int) (_ Value, rest []int) {
	if f.Parent == nil {
		return r.Root(), indexes
	}
	group, rest := r.find(f.Parent, indexes)
	if group.table && len(rest) > 0 {
		group, rest = group.Entry(rest[0]), rest[1:]
	}
	return group.Member(int(f.slot)), rest
}

// Field returns the field of which v is a value.
func (v Value) Field() *Field { return v.field }

// IsTable reports whether v is a whole table.
func (v Value) IsTable() bool { return v.table }

// Len returns the number of a table's entries that are in use.
func (v Value) Len() int {
	if !v.table || !v.present() {
		return 0
	}
	return int(v.record.cells[v.index].count)
}

// Entry returns a table's entry, counting from 0. One that is not in use is null.
func (v Value) Entry(i int) Value {
	if !v.table {
		panic("mainframe: " + v.field.Path() + " is not a table")
	}
	return v.child(v.field, i, false)
}

// Member returns the value of Field().Members[i]. The members of a null group are null.
func (v Value) Member(i int) Value {
	if v.table {
		panic("mainframe: the table " + v.field.Path() + " needs an index")
	}
	f := v.field.Members[i]
	return v.child(f, i, f.table)
}

func (v Value) child(f *Field, i int, table bool) Value {
	child := Value{v.record, f, -1, table}
	if v.present() {
		if c := &v.record.cells[v.index]; 0 <= i && i < int(c.count) {
			child.index = c.first + int32(i)
		}
	}
	return child
}

// All yields the elementary values at or below v that the record has, in the copybook's order.
func (v Value) All() iter.Seq[Value] {
	return func(yield func(Value) bool) { v.visit(yield) }
}

func (v Value) visit(yield func(Value) bool) bool {
	if !v.present() {
		return true
	}
	if v.elementary() {
		return yield(v)
	}
	for i := range int(v.record.cells[v.index].count) {
		if v.table && !v.Entry(i).visit(yield) || !v.table && !v.Member(i).visit(yield) {
			return false
		}
	}
	return true
}

func (v Value) present() bool    { return v.index >= 0 && v.record.cells[v.index].state == present }
func (v Value) elementary() bool { return !v.table && v.field.kind != copybook.Group }

// IsNull reports whether v is a blank number, or is not in the record: in a view that doesn't apply,
// or in an entry that is not in use.
func (v Value) IsNull() bool {
	return !v.present() || v.elementary() && v.field.isBlankNumber(v.Bytes())
}

// Path returns the field's path with subscripts, which count from 1 as in COBOL.
func (v Value) Path() string {
	if v.table {
		return v.field.Path()
	}
	return v.record.pathOf(v.field, v.index)
}

// Offset returns where v starts in its record, or -1 if it is not there.
func (v Value) Offset() int {
	if !v.present() {
		return -1
	}
	return int(v.record.cells[v.index].offset)
}

// Bytes returns an elementary value as it is stored, without copying.
func (v Value) Bytes() []byte {
	if !v.present() || !v.elementary() {
		return nil
	}
	return v.record.bytesAt(&v.record.cells[v.index])
}

// bit is where a bit field starts in the first of its Bytes.
func (v Value) bit() int { return int(v.record.cells[v.index].bit) }

func (r *Record) bytesAt(c *cell) []byte { return r.raw.Data[c.offset : c.offset+c.count] }

// AppendText appends text as UTF-8 without its padding, a number in full with the picture's scale, and
// nothing for null.
func (v Value) AppendText(dst []byte) ([]byte, error) {
	if !v.elementary() {
		return dst, fmt.Errorf("%s is a group or a table, not one value", v.field.Path())
	}
	if !v.present() {
		return dst, nil
	}
	c := &v.record.cells[v.index]
	out, cause := v.field.appendText(dst, v.record.bytesAt(c), int(c.bit))
	if cause != nil {
		return dst, v.invalid(cause)
	}
	return out, nil
}

// Decimal returns any number but a float. If the number is null, ok is false.
func (v Value) Decimal() (d Decimal, ok bool, err error) {
	f := v.field
	if v.table || !f.kind.Numeric() || f.kind == copybook.Float {
		return d, false, fmt.Errorf("%s is not one decimal number", f.Path())
	}
	if !v.present() {
		return d, false, nil
	}
	c := &v.record.cells[v.index]
	if f.packed.usable {
		if d, ok := f.packed.decimal(v.record.bytesAt(c)); ok {
			return d, true, nil
		}
	}
	var n number
	if cause := f.readNumber(&n, v.record.bytesAt(c), int(c.bit)); cause != nil {
		return d, false, v.invalid(cause)
	}
	return n.decimal(f.Item.Scale), !n.blank(), nil
}

// Float64 returns a COMP-1 or COMP-2, rounded unless the field FitsFloat64. If it is null, ok is false.
func (v Value) Float64() (x float64, ok bool, err error) {
	if v.table || v.field.kind != copybook.Float {
		return 0, false, fmt.Errorf("%s is not one COMP-1 or COMP-2", v.field.Path())
	}
	if !v.present() {
		return 0, false, nil
	}
	x, cause := v.field.readFloat(v.Bytes())
	if cause != nil {
		return 0, false, v.invalid(cause)
	}
	return x, true, nil
}

func (v Value) invalid(cause error) error {
	v.record.failAt(v.field, v.index, cause)
	return v.record.invalid()
}
