package mainframe

import (
	"errors"
	"slices"

	"github.com/segno-flow/segno/mainframe/copybook"
)

var (
	errDigit      = errors.New("a character is not a digit")
	errZone       = errors.New("the character that carries the sign is not a signed digit")
	errSeparate   = errors.New("the sign is neither + nor -")
	errNibble     = errors.New("a half-byte of the packed number is not a digit")
	errPackedSign = errors.New("the last half-byte of the packed number is not a sign")
	errNegative   = errors.New("the number is negative, and its picture has no S")
	errTooLong    = errors.New("the number has more digits than its picture")
)

// readNumber reads any kind of number but a float.
func (f *Field) readNumber(n *number, data []byte, bit int) (cause error) {
	switch f.kind {
	case copybook.Zoned:
		cause = f.readZoned(n, data)
	case copybook.Edited:
		cause = f.readEdited(n, data)
	case copybook.Packed:
		cause = f.readPacked(n, data)
	case copybook.Bits:
		n.negative, n.length = false, len(uint128{0, readBits(data, bit, f.Item.Digits)}.appendDigits(n.digits[:0]))
		return nil
	default:
		return f.readBinary(n, data)
	}
	if (cause != nil || f.kind == copybook.Edited || len(f.layout.opts.NullFill) > 0) && f.isBlankNumber(data) {
		n.length = 0
		return nil
	}
	if cause != nil && f.kind != copybook.Packed && f.readTyped(n, data, f.layout.opts.PaddedNumbers) {
		return nil
	}
	return cause
}

// holdsDigits is true of display and packed numbers.
func (f *Field) holdsDigits() bool {
	return f.kind == copybook.Zoned || f.kind == copybook.Edited || f.kind == copybook.Packed
}

func (f *Field) isBlankNumber(data []byte) bool {
	switch {
	case !f.holdsDigits():
		return false
	case f.Item.Usage == "COMP-6": // it has no sign, so X'0000' and X'4040' are numbers
		fill := data[0]
		return (fill>>4 > 9 || fill&0xF > 9) && slices.Contains(f.layout.opts.NullFill, fill) && allAre(data, fill)
	case f.layout.opts.PaddedNumbers && f.kind != copybook.Packed && f.Item.Usage != "NATIONAL" && len(f.layout.chars.trim(data)) == 0:
		return true
	case f.Item.Usage == "NATIONAL" && len(trimPairs(data, nationalBlank)) == 0 && data[1] != 0:
		return true
	}
	for _, fill := range f.layout.opts.NullFill {
		if allAre(data, fill) {
			return true
		}
	}
	return allAre(data, f.layout.chars.blank)
}

func allAre(data []byte, b byte) bool {
	for _, c := range data {
		if c != b {
			return false
		}
	}
	return true
}

func (f *Field) readZoned(n *number, data []byte) error {
	it, chars := f.Item, f.layout.chars
	n.negative = false
	signAt := len(data) - 1
	if it.SignLeading {
		signAt = 0
	}
	if it.SignSeparate {
		sign := chars.narrow[data[signAt]]
		if sign != '+' && sign != '-' {
			return errSeparate
		}
		if n.negative = sign == '-'; it.SignLeading {
			data = data[1:]
		} else {
			data = data[:signAt]
		}
	}
	if !it.Signed || it.SignSeparate {
		signAt = -1
	}
	n.length = len(data)
	digits := n.digits[:len(data)]
	for i, b := range data {
		if digit := b - chars.zero; digit <= 9 {
			digits[i] = '0' + digit
			continue
		}
		if i != signAt {
			return errDigit
		}
		punch := chars.punches[b]
		if punch == 0 {
			return errZone
		}
		digits[i], n.negative = punch&^punchNegative, punch&punchNegative != 0
	}
	return nil
}

// negativeSigns has a bit for X'B' and X'D'. X'A', X'C', X'E' and X'F' are positive.
const negativeSigns = 1<<0xB | 1<<0xD

func (f *Field) readPacked(n *number, data []byte) error {
	n.negative, n.length = false, 2*len(data)
	for i, b := range data {
		n.digits[2*i], n.digits[2*i+1] = '0'+b>>4, '0'+b&0xF
	}
	sign := byte(0xF)
	if f.Item.Usage != "COMP-6" {
		n.length--
		sign = n.digits[n.length] - '0'
	}
	for _, c := range n.digits[:n.length] {
		if c > '9' {
			return errNibble
		}
	}
	switch n.negative = negativeSigns>>sign&1 != 0; {
	case sign <= 9:
		return errPackedSign
	case n.negative && !f.Item.Signed:
		return errNegative
	case n.length > f.Item.Digits && n.digits[0] != '0':
		return errTooLong
	}
	return nil
}

// readBinary doesn't hold a value to its picture's digits, since programs use the whole field.
func (f *Field) readBinary(n *number, data []byte) error {
	first, step := 0, 1
	if f.little {
		first, step = len(data)-1, -1
	}
	var u uint128
	if n.negative = f.Item.Signed && data[first] >= 0x80; n.negative {
		u = uint128{^uint64(0), ^uint64(0)}
	}
	for i := range data {
		u = uint128{u.hi<<8 | u.lo>>56, u.lo<<8 | uint64(data[first+i*step])}
	}
	if n.negative {
		u = u.negate()
	}
	if !u.less(tenTo38) {
		return errTooLong
	}
	n.length = len(u.appendDigits(n.digits[:0]))
	return nil
}

func readBits(data []byte, first, count int) (value uint64) {
	for bit := first; bit < first+count; bit++ {
		value = value<<1 | uint64(data[bit/8]>>(7-bit%8)&1)
	}
	return value
}

// readCount reads a table's counter or a record's length.
func (f *Field) readCount(data []byte) (int, error) {
	if len(data) < f.size {
		return 0, errShort
	}
	var d Decimal
	var ok bool
	if f.packed.usable {
		d, ok = f.packed.decimal(data)
	}
	if !ok {
		var n number
		if cause := f.readNumber(&n, data, f.Item.FirstBit); cause != nil {
			return 0, cause
		}
		d, ok = n.decimal(f.Item.Scale), !n.blank()
	}
	count, whole := d.Int64()
	if !ok || !whole || count < 0 || count > copybook.MaxRecordSize {
		return 0, errCount
	}
	return int(count), nil
}
