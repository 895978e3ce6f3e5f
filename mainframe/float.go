package mainframe

import (
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

var errNotFinite = errors.New("the float is infinite or not a number")

func (f *Field) floatBits(data []byte) uint64 {
	word := bigEndian(data)
	if f.little {
		word = bits.ReverseBytes64(word) >> (64 - 8*len(data))
	}
	return word
}

// splitHexFloat returns the value as fraction × 2^exponent. The stored form is a sign, seven bits of a
// power of 16 in excess of 64, and a fraction below one.
func splitHexFloat(word uint64, size int) (negative bool, fraction uint64, exponent int) {
	width := 8*size - 8
	return word>>(width+7) != 0, word & (1<<width - 1), 4*(int(word>>width&0x7F)-64) - width
}

func (f *Field) readFloat(data []byte) (x float64, cause error) {
	word := f.floatBits(data)
	switch {
	case !f.layout.opts.IEEE:
		negative, fraction, exponent := splitHexFloat(word, f.size)
		if x = math.Ldexp(float64(fraction), exponent); negative {
			x = -x
		}
	case f.size == 4:
		x = float64(math.Float32frombits(uint32(word)))
	default:
		x = math.Float64frombits(word)
	}
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return 0, errNotFinite
	}
	if x == 0 {
		return 0, nil // without its sign
	}
	return x, nil
}

// appendFloat writes every digit of a hexadecimal float. For IEEE it writes the fewest that give the
// same float back, since readers have that type.
func (f *Field) appendFloat(dst, data []byte) ([]byte, error) {
	if f.layout.opts.IEEE {
		x, cause := f.readFloat(data)
		format := byte('f')
		if x != 0 && (math.Abs(x) < 1e-6 || math.Abs(x) >= 1e21) {
			format = 'e'
		}
		return strconv.AppendFloat(dst, x, format, -1, 8*f.size), cause
	}
	negative, fraction, exponent := splitHexFloat(f.floatBits(data), f.size)
	if fraction == 0 {
		return append(dst, '0'), nil
	}
	if negative {
		dst = append(dst, '-')
	}
	zeros := bits.TrailingZeros64(fraction)
	return appendScaledByTwo(dst, fraction>>zeros, exponent+zeros), nil
}

// appendScaledByTwo writes odd × 2^exponent. Dividing by two is multiplying by five and moving the point.
func appendScaledByTwo(dst []byte, odd uint64, exponent int) []byte {
	const mostLimbs = 14 // 2^56 × 5^312 has 235 digits
	limbs := append(make([]uint64, 0, mostLimbs), odd)
	base, places := uint64(2), max(-exponent, 0)
	if exponent < 0 {
		base = 5
	}
	for left := max(exponent, places); left > 0; {
		factor, carry := uint64(1), uint64(0)
		for ; left > 0 && factor < 1e18; left-- {
			factor *= base
		}
		for i, limb := range limbs {
			product := uint128{0, limb}.mulAdd(factor, carry)
			carry, limbs[i] = bits.Div64(product.hi, product.lo, tenTo19)
		}
		if carry > 0 {
			limbs = append(limbs, carry)
		}
	}
	digits := strconv.AppendUint(make([]byte, 0, limbDigits*mostLimbs), limbs[len(limbs)-1], 10)
	for i := len(limbs) - 2; i >= 0; i-- {
		digits = appendLimb(digits, limbs[i])
	}
	return appendWithPoint(dst, digits, places)
}

// encodeFloat rounds to the nearest float.
func (f *Field) encodeFloat(data []byte, text string) error {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(x, 0) || math.IsNaN(x) {
		return errors.New("it is not a finite number")
	}
	var word uint64
	switch {
	case !f.layout.opts.IEEE && x != 0:
		word, err = hexFloat(text, f.size)
	case !f.layout.opts.IEEE:
	case f.size == 4:
		x, err = strconv.ParseFloat(text, 32)
		word = uint64(math.Float32bits(float32(x)))
	default:
		word = math.Float64bits(x)
	}
	if err == nil {
		f.putInteger(data, uint128{0, word})
	}
	return err
}

func hexFloat(text string, size int) (word uint64, err error) {
	const precision = 1024 // holds every digit of any hexadecimal float
	x, _, err := big.ParseFloat(text, 10, precision, big.ToNearestEven)
	if err != nil {
		return 0, err
	}
	width := 8*size - 8
	if x.Signbit() {
		word = 1 << (width + 7)
	}
	power := max((x.MantExp(nil)+3)>>2, -64)
	x.SetMantExp(x.Abs(x), width-4*power)
	fraction, _ := x.Add(x, big.NewFloat(0.5)).Uint64()
	if fraction>>width != 0 {
		fraction, power = fraction>>4, power+1
	}
	if power > 63 {
		return 0, errors.New("it is too large for a hexadecimal float")
	}
	return word | uint64(power+64)<<width | fraction, nil
}
