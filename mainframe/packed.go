package mainframe

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// appendShortPacked is the fast way for a valid packed number of up to eight bytes. It handles all the
// digits at once in one word, with no branch that depends on the value.
func (f *Field) appendShortPacked(dst, data []byte) (_ []byte, ok bool) {
	var word uint64
	if n := len(data); n >= 4 {
		word = uint64(binary.BigEndian.Uint32(data))<<(8*uint(n-4)&63) | uint64(binary.BigEndian.Uint32(data[n-4:]))
	} else {
		for _, b := range data {
			word = word<<8 | uint64(b)
		}
	}
	sign, digits := word&0xF, word>>4
	aboveNine := digits & (digits<<1 | digits<<2) & 0x8888888888888888
	if f.json.signs>>sign&1 == 0 || aboveNine|digits&f.json.excess != 0 {
		return dst, false
	}
	const room = 64
	start := len(dst)
	dst = slices.Grow(dst, room)
	out := (*[room]byte)(dst[start : start+room])
	out[0] = '-'
	n := uint(negativeSigns) >> sign & uint((digits|-digits)>>63)

	scale := f.json.scale
	whole := digits >> (4 * scale & 63)
	length := uint(bits.Len64(whole|1)+3) / 4
	putDigits((*[16]byte)(out[n&1:]), whole, length)
	if n += length; scale > 0 {
		out[n&31] = '.'
		putDigits((*[16]byte)(out[n&31+1:]), digits, scale)
		n += scale + 1
	}
	return dst[:start+int(n)], true
}

// putDigits writes the last count half-bytes of word as ASCII, and may overwrite the rest of out.
func putDigits(out *[16]byte, word uint64, count uint) {
	word <<= (64 - 4*count) & 63
	binary.BigEndian.PutUint64(out[:], spread(word>>32))
	binary.BigEndian.PutUint64(out[8:], spread(word&0xFFFFFFFF))
}

// spread gives each of eight half-bytes a byte of its own.
func spread(x uint64) uint64 {
	x = (x | x<<16) & 0x0000FFFF0000FFFF
	x = (x | x<<8) & 0x00FF00FF00FF00FF
	return (x|x<<4)&0x0F0F0F0F0F0F0F0F | 0x3030303030303030
}
