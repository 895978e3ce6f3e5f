package mainframe

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A Decimal is an exact number: a coefficient of up to 38 digits, times ten to the power of -Scale.
// Compare with Cmp, since 1.0 and 1.00 differ under ==.
type Decimal struct {
	magnitude uint128
	scale     int32
	negative  bool
}

// NewDecimal returns coefficient × 10^-scale, so that 1250 and 2 make 12.50.
func NewDecimal(coefficient int64, scale int) Decimal {
	magnitude := uint64(coefficient)
	if coefficient < 0 {
		magnitude = -magnitude
	}
	return Decimal{uint128{0, magnitude}, int32(scale), coefficient < 0}
}

// ParseDecimal reads digits with an optional sign and point.
func ParseDecimal(text string) (Decimal, error) {
	unsigned, negative := strings.CutPrefix(text, "-")
	if !negative {
		unsigned = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := whole + fraction
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return Decimal{}, fmt.Errorf("%q is not a decimal number", text)
	}
	if digits = strings.TrimLeft(digits, "0"); len(digits) > copybook.MaxDigits {
		return Decimal{}, fmt.Errorf("%s has more than %d digits", text, copybook.MaxDigits)
	}
	n := number{negative: negative}
	n.length = copy(n.digits[:], digits)
	return n.decimal(len(fraction)), nil
}

// Scale returns the digits after the point. It is negative for a picture that ends in P.
func (d Decimal) Scale() int { return int(d.scale) }

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int {
	switch {
	case d.negative:
		return -1
	case d.magnitude == uint128{}:
		return 0
	}
	return 1
}

// Coefficient returns the number without its point, if that fits an int64.
func (d Decimal) Coefficient() (int64, bool) {
	hi, lo := d.Coefficient128()
	return int64(lo), hi == int64(lo)>>63
}

// Coefficient128 returns the number without its point, as the halves of a two's-complement integer.
func (d Decimal) Coefficient128() (hi int64, lo uint64) {
	m := d.magnitude
	if d.negative {
		m = m.negate()
	}
	return int64(m.hi), m.lo
}

// Int64 returns the number, if it is whole and fits.
func (d Decimal) Int64() (int64, bool) {
	whole, exact := d.Rescale(0)
	n, fits := whole.Coefficient()
	return n, exact && fits
}

// Rescale returns the same number with another scale. It reports false if digits would be lost.
func (d Decimal) Rescale(scale int) (_ Decimal, exact bool) {
	for ; d.Scale() < scale && d.Sign() != 0; d.scale++ {
		if !d.magnitude.less(tenTo37) {
			return d, false
		}
		d.magnitude = d.magnitude.mulAdd(10, 0)
	}
	for ; d.Scale() > scale && d.Sign() != 0; d.scale-- {
		quotient, remainder := d.magnitude.divide(10)
		if remainder != 0 {
			return d, false
		}
		d.magnitude = quotient
	}
	d.scale = int32(scale)
	return d, true
}

// Cmp returns -1, 0 or 1 as d is less than, equal to or greater than other.
func (d Decimal) Cmp(other Decimal) int {
	if d.Sign() != other.Sign() {
		return cmp.Compare(d.Sign(), other.Sign())
	}
	if d.scale > other.scale {
		return -other.Cmp(d)
	}
	d, exact := d.Rescale(other.Scale())
	switch {
	case exact && d.magnitude == other.magnitude:
		return 0
	case exact && d.magnitude.less(other.magnitude):
		return -d.Sign()
	}
	return d.Sign()
}

// Append appends the number with all the digits of its scale, and no exponent.
func (d Decimal) Append(dst []byte) []byte {
	n := number{negative: d.negative}
	n.length = len(d.magnitude.appendDigits(n.digits[:0]))
	return n.append(dst, d.Scale())
}

func (d Decimal) String() string { return string(d.Append(nil)) }

// MarshalJSON returns a JSON number.
func (d Decimal) MarshalJSON() ([]byte, error) { return d.Append(nil), nil }
