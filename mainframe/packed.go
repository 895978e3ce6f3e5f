package mainframe

import (
	"math/bits"
	"slices"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A shortPacked is the fast way to read a valid packed number of up to eight bytes. It handles all the
// digits at once in one word, with no branch that depends on the value.
type shortPacked struct {
	usable bool
	long   bool      // it can have more than halvesPut characters
	scale  uint8     // digits after the point
	signs  [16]uint8 // what each last half-byte means
	field  uint64    // the bytes of a word that the field fills
	excess uint64    // the half-bytes beyond the picture
	whole  uint64    // the half-bytes before the point; none if there is no point
	point  uint64    // the half-byte that stands for the point, in its place
	units  uint64    // a bit of the digit that is written even if it is a leading zero
}

const signPlus, signMinus, signInvalid = 0, 1, 2

const (
	pointHalf  = 0xA
	halvesPut  = 12 // at a time
	packedRoom = 2*halvesPut + 1
)

// halvesText has the characters of any three half-bytes. A table for four would not stay in the cache.
var halvesText = func() (table [1 << 12][4]byte) {
	chars := [16]byte{'0', '1', '2', '3', '4', '5', '6', '7', '8', '9', pointHalf: '.'}
	for i := range table {
		table[i] = [4]byte{chars[i>>8], chars[i>>4&0xF], chars[i&0xF]}
	}
	return table
}()

func (f *Field) newShortPacked() shortPacked {
	const mostScale = 14
	it := f.Item
	if f.kind != copybook.Packed || f.size > 8 || it.Scale < 0 || it.Scale > mostScale || it.Usage == "COMP-6" || f.nullFillIsNumber() {
		return shortPacked{}
	}
	p := shortPacked{usable: true, scale: uint8(it.Scale), units: 1}
	p.field, p.excess = ^uint64(0)>>(64-8*f.size), ^uint64(0)<<(4*it.Digits)
	if it.Scale > 0 {
		p.whole, p.point, p.units = ^uint64(0)<<(4*it.Scale), pointHalf<<(4*it.Scale), 1<<(4*it.Scale+4)
	}
	p.long = max(it.Digits, it.Scale+1)+min(it.Scale, 1) > halvesPut
	for sign := range p.signs {
		switch negative := negativeSigns>>sign&1 != 0; {
		case sign <= 9, negative && !it.Signed:
			p.signs[sign] = signInvalid
		case negative:
			p.signs[sign] = signMinus
		default:
			p.signs[sign] = signPlus
		}
	}
	return p
}

// nullFillIsNumber is true if a byte that means null could also be a digit and a sign.
func (f *Field) nullFillIsNumber() bool {
	return slices.ContainsFunc(f.layout.opts.NullFill, func(fill byte) bool { return fill>>4 <= 9 && fill&0xF > 9 })
}

func bigEndian(data []byte) (word uint64) {
	for _, b := range data {
		word = word<<8 | uint64(b)
	}
	return word
}

func (p *shortPacked) valid(word uint64) bool {
	digits := word >> 4
	aboveNine := digits & (digits<<1 | digits<<2) & 0x8888888888888888
	return aboveNine|digits&p.excess|uint64(p.signs[word&0xF]&signInvalid) == 0
}

// minus is 1 for a valid number below zero, and otherwise 0.
func (p *shortPacked) minus(word uint64) uint64 {
	return uint64(p.signs[word&0xF]) & (-(word >> 4) >> 63)
}

// decimal joins neighbouring digits into pairs, the pairs into fours, and so on.
func (p *shortPacked) decimal(data []byte) (_ Decimal, ok bool) {
	word := bigEndian(data)
	x := word >> 4
	x -= (x >> 4 & 0x0F0F0F0F0F0F0F0F) * (1<<4 - 10)
	x -= (x >> 8 & 0x00FF00FF00FF00FF) * (1<<8 - 100)
	x -= (x >> 16 & 0x0000FFFF0000FFFF) * (1<<16 - 10_000)
	x -= (x >> 32) * (1<<32 - 100_000_000)
	return Decimal{uint128{0, x}, int32(p.scale), p.minus(word) != 0}, p.valid(word)
}

func (p *shortPacked) append(dst, data []byte) (_ []byte, ok bool) {
	word := bigEndian(data)
	if !p.valid(word) {
		return dst, false
	}
	at := len(dst) + int(p.minus(word))
	dst = append(slices.Grow(dst, 1+packedRoom), '-')
	halves, length := p.align(word)
	out := dst[at : at+packedRoom]
	if putHalves((*[halvesPut + 1]byte)(out), halves); p.long {
		putHalves((*[halvesPut + 1]byte)(out[halvesPut:]), halves<<(4*halvesPut))
	}
	return dst[:at+length], true
}

// align returns a half-byte for each character of a valid number but its sign, from the top of the word.
func (p *shortPacked) align(word uint64) (halves uint64, length int) {
	halves = word >> 4
	halves += (halves&p.whole)*15 + p.point // moves the whole part up by a half-byte, to make room for the point
	zeros := uint(bits.LeadingZeros64(halves|p.units)) & 60
	return halves << zeros, int(64-zeros) >> 2
}

// putHalves writes the characters of the top halvesPut half-bytes, and a byte more.
func putHalves(out *[halvesPut + 1]byte, halves uint64) {
	*(*[4]byte)(out[0:]) = halvesText[halves>>52]
	*(*[4]byte)(out[3:]) = halvesText[halves>>40&0xFFF]
	*(*[4]byte)(out[6:]) = halvesText[halves>>28&0xFFF]
	*(*[4]byte)(out[9:]) = halvesText[halves>>16&0xFFF]
}
