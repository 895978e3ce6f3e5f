package mainframe

import "github.com/segno-flow/segno/mainframe/copybook"

// A number is the digits of a field as ASCII, which is the shortest way from most fields to text.
type number struct {
	digits   [copybook.MaxDigits + 2]byte
	length   int // 0 if the field is blank
	negative bool
}

func (n *number) blank() bool { return n.length == 0 }

func (n *number) significant() []byte {
	digits := n.digits[:n.length]
	for len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}
	return digits
}

func (n *number) decimal(scale int) Decimal {
	digits := n.significant()
	d := Decimal{scale: int32(scale), negative: n.negative && len(digits) > 0}
	for _, c := range digits[:min(len(digits), limbDigits)] {
		d.magnitude.lo = d.magnitude.lo*10 + uint64(c-'0')
	}
	for _, c := range digits[min(len(digits), limbDigits):] {
		d.magnitude = d.magnitude.mulAdd(10, uint64(c-'0'))
	}
	return d
}

// append writes zero without a sign.
func (n *number) append(dst []byte, scale int) []byte {
	digits := n.significant()
	if n.negative && len(digits) > 0 {
		dst = append(dst, '-')
	}
	return appendWithPoint(dst, digits, scale)
}

func appendWithPoint(dst, digits []byte, scale int) []byte {
	switch whole := len(digits) - scale; {
	case scale <= 0 && len(digits) == 0:
		return append(dst, '0')
	case scale <= 0:
		return appendZeros(append(dst, digits...), -scale)
	case whole <= 0:
		return append(appendZeros(append(dst, '0', '.'), -whole), digits...)
	default:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
}

func appendZeros(dst []byte, count int) []byte {
	for range count {
		dst = append(dst, '0')
	}
	return dst
}
