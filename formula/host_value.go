package formula

import (
	"fmt"
	"iter"
	"strings"
	"time"
)

// Value is a value as a host passes and gets it. The zero Value is null. Values don't change, and those that the
// functions of this file make may be shared between goroutines.
type Value struct{ v value }

// Text returns a text, which must be valid UTF-8.
func Text(s string) Value { return Value{s} }

// Bool returns true or false.
func Bool(b bool) Value { return Value{b} }

// Time returns a time.
func Time(t time.Time) Value { return Value{t} }

// Of returns a record of the host.
func Of(r Record) Value { return Value{r} }

// Decimal returns coefficient × 10^-scale, so that 1250 and 2 make 12.50. The scale is from 0 to 1000.
func Decimal(coefficient int64, scale int) Value {
	n := &number{parsed: true}
	n.decimal.SetFinite(coefficient, -int32(scale))
	return Value{n}
}

// Padded returns a whole number that remembers the width of the field that it came from, until it is computed with.
func Padded(whole int64, width uint8) Value {
	v := Decimal(whole, 0)
	v.v.(*number).width = width
	return v
}

// Number reads a number of any size. A whole one that is written with leading zeros remembers its width.
func Number(text string) (Value, error) {
	n, ok := numberFromText(text)
	if !ok || !n.parse() {
		return Value{}, fmt.Errorf("%q is not a decimal number", shorten(text))
	}
	if text[0] == '0' && len(text) <= 255 && !strings.ContainsAny(text, ".eE") {
		n.width = uint8(len(text))
	}
	return Value{n}, nil
}

// List returns a list of n items.
func List(n int, item func(i int) Value) Value {
	items := make(list, n)
	for i := range items {
		items[i] = item(i).v
	}
	return Value{items}
}

// Field is a part of an [Object].
type Field struct {
	Name  string
	Value Value
}

// Object returns an object with those fields, whose names must differ.
func Object(fields ...Field) Value {
	o := &object{fields: make([]field, len(fields))}
	for i, f := range fields {
		o.fields[i] = field{f.Name, f.Value.v}
	}
	return Value{o}
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.v == nil }

// Text returns v if it is a text.
func (v Value) Text() (string, bool) { s, ok := v.v.(string); return s, ok }

// Bool returns v if it is true or false.
func (v Value) Bool() (b, ok bool) { b, ok = v.v.(bool); return b, ok }

// Time returns v if it is a time.
func (v Value) Time() (time.Time, bool) { t, ok := v.v.(time.Time); return t, ok }

// Record returns v if it is a record of the host, or else nil.
func (v Value) Record() Record { r, _ := v.v.(Record); return r }

// Decimal returns v if it is a number whose digits fit an int64, with a scale of 0 or more.
func (v Value) Decimal() (coefficient int64, scale int, ok bool) {
	n, ok := v.v.(*number)
	if !ok || !n.parse() || !n.decimal.Coeff.IsInt64() || n.decimal.Exponent > 0 {
		return 0, 0, false
	}
	if coefficient = n.decimal.Coeff.Int64(); n.decimal.Negative {
		coefficient = -coefficient
	}
	return coefficient, -int(n.decimal.Exponent), true
}

// Number returns v, if it is a number, in full and with no exponent.
func (v Value) Number() (string, bool) {
	n, ok := v.v.(*number)
	if !ok || !n.parse() {
		return "", false
	}
	return n.decimal.Text('f'), true
}

// Width returns the digits that a number had in its field, or 0.
func (v Value) Width() int {
	if n, ok := v.v.(*number); ok {
		return int(n.width)
	}
	return 0
}

// IsList reports whether v is a list.
func (v Value) IsList() bool { _, ok := v.v.(list); return ok }

// Len returns the length of a list, or 0.
func (v Value) Len() int { items, _ := v.v.(list); return len(items) }

// Item returns an item of a list, which must have it.
func (v Value) Item(i int) Value { return opened(v.v.(list)[i]) }

// Items yields the items of a list. Null has none, and any other value is its own only item.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.IsList() && !v.IsNull() {
			yield(v)
		}
		for i := range v.Len() {
			if !yield(v.Item(i)) {
				return
			}
		}
	}
}

// Field returns a field of an object or a record.
func (v Value) Field(name string) (Value, error) {
	switch parts := v.v.(type) {
	case *object:
		return opened(parts.get(name)), nil
	case Record:
		return parts.Field(name)
	}
	return Value{}, fmt.Errorf("%s has no field %q", v, name)
}

// JSON returns v as compact JSON. A value that holds a record has none.
func (v Value) JSON() (_ []byte, err error) {
	defer catch(&err)
	r := startEvaluation(nil, 0)
	defer r.release()
	return r.encode(nil, v.v, 0), nil
}

// String describes v for a message, as in `the text "x"`.
func (v Value) String() string { return new(evaluation).describe(v.v) }

// opened is for the parts of a value, which fromJSON may have left encoded. They have been checked.
func opened(v value) Value {
	if _, ok := v.(*encoded); !ok {
		return Value{v}
	}
	r := startEvaluation(nil, 0)
	defer r.release()
	return r.export(v)
}
