package mainframe

import (
	"math/bits"
	"strconv"
)

type uint128 struct{ hi, lo uint64 }

const tenTo19, limbDigits = 1e19, 19

var (
	tenTo37 = uint128{0, tenTo19}.mulAdd(1e18, 0)
	tenTo38 = tenTo37.mulAdd(10, 0)
)

func (u uint128) less(v uint128) bool { return u.hi < v.hi || u.hi == v.hi && u.lo < v.lo }

func (u uint128) negate() uint128 { return uint128{^u.hi, ^u.lo}.mulAdd(1, 1) }

func (u uint128) mulAdd(factor, term uint64) uint128 {
	hi, lo := bits.Mul64(u.lo, factor)
	lo, carry := bits.Add64(lo, term, 0)
	return uint128{u.hi*factor + hi + carry, lo}
}

func (u uint128) divide(by uint64) (quotient uint128, remainder uint64) {
	quotient.hi = u.hi / by
	quotient.lo, remainder = bits.Div64(u.hi%by, u.lo, by)
	return quotient, remainder
}

func (u uint128) appendDigits(dst []byte) []byte {
	if u.hi == 0 {
		return strconv.AppendUint(dst, u.lo, 10)
	}
	high, low := u.divide(tenTo19)
	return appendLimb(strconv.AppendUint(dst, high.lo, 10), low)
}

// appendLimb writes a number below tenTo19 with its leading zeros.
func appendLimb(dst []byte, limb uint64) []byte {
	digits := strconv.AppendUint(make([]byte, 0, limbDigits), limb, 10)
	return append(appendZeros(dst, limbDigits-len(digits)), digits...)
}

func (u uint128) bitLength() int {
	if u.hi != 0 {
		return 64 + bits.Len64(u.hi)
	}
	return bits.Len64(u.lo)
}
