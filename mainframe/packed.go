package mainframe

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A shortPacked is the fast way to read a valid packed number of up to eight bytes. It handles all the
// digits at once in one word, with no branch that depends on the value.
type shortPacked struct {
	usable bool
	scale  uint8  // digits after the point
	signs  uint16 // a bit for each valid sign
	field  uint64 // the bytes of a word that the field fills
	excess uint64 // the half-bytes beyond the picture
	whole  uint64 // the half-bytes before the point; none if there is no point
	units  uint64 // a bit of the digit that is written even if it is a leading zero
}

// packedRoom holds a sign and sixteen characters, rounded up so that masking an index proves it in range.
const packedRoom = 32

func (f *Field) newShortPacked() shortPacked {
	const allSigns, mostScale = 0xFC00, 14
	it := f.Item
	if f.kind != copybook.Packed || f.size > 8 || it.Scale < 0 || it.Scale > mostScale || it.Usage == "COMP-6" || len(f.layout.opts.NullFill) > 0 {
		return shortPacked{}
	}
	p := shortPacked{usable: true, scale: uint8(it.Scale), signs: allSigns, units: 1}
	p.field, p.excess = ^uint64(0)>>(64-8*f.size), ^uint64(0)<<(4*it.Digits)
	if it.Scale > 0 {
		p.whole, p.units = ^uint64(0)<<(4*it.Scale), 1<<(4*it.Scale+4)
	}
	if !it.Signed {
		p.signs &^= negativeSigns
	}
	return p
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
	return p.signs>>(word&0xF)&1 != 0 && aboveNine|digits&p.excess == 0
}

// decimal joins neighbouring digits into pairs, the pairs into fours, and so on.
func (p *shortPacked) decimal(data []byte) (_ Decimal, ok bool) {
	word := bigEndian(data)
	x := word >> 4
	x -= (x >> 4 & 0x0F0F0F0F0F0F0F0F) * (1<<4 - 10)
	x -= (x >> 8 & 0x00FF00FF00FF00FF) * (1<<8 - 100)
	x -= (x >> 16 & 0x0000FFFF0000FFFF) * (1<<16 - 10_000)
	x -= (x >> 32) * (1<<32 - 100_000_000)
	return Decimal{uint128{0, x}, int32(p.scale), uint64(negativeSigns)>>(word&0xF)&(-x>>63) != 0}, p.valid(word)
}

func (p *shortPacked) append(dst, data []byte) (_ []byte, ok bool) {
	start := len(dst)
	dst = slices.Grow(dst, packedRoom)
	n := p.put((*[packedRoom]byte)(dst[start:start+packedRoom]), bigEndian(data))
	return dst[:start+n], n > 0
}

// put returns the number of characters, or 0 if word is not a valid number.
func (p *shortPacked) put(out *[packedRoom]byte, word uint64) int {
	if !p.valid(word) {
		return 0
	}
	sign, digits := word&0xF, word>>4
	out[0] = '-'
	minus := uint64(negativeSigns) >> sign & (-digits >> 63)

	digits += (digits & p.whole) * 15 // moves the whole part up by a half-byte, to make room for the point
	length := uint64(bits.Len64(digits|p.units)+3) / 4
	digits <<= -(4 * length) & 63
	binary.BigEndian.PutUint64(out[minus:], spread(digits>>32))
	binary.BigEndian.PutUint64(out[minus+8:], spread(digits&0xFFFFFFFF))
	if length += minus; p.scale > 0 {
		out[(length-uint64(p.scale)-1)%packedRoom] = '.'
	}
	return int(length)
}

// spread turns eight half-bytes into eight ASCII digits.
func spread(x uint64) uint64 {
	x = (x | x<<16) & 0x0000FFFF0000FFFF
	x = (x | x<<8) & 0x00FF00FF00FF00FF
	return (x|x<<4)&0x0F0F0F0F0F0F0F0F | 0x3030303030303030
}
