package mainframe

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/segno-flow/segno/mainframe/codepage"
	"github.com/segno-flow/segno/mainframe/copybook"
)

// A charset has the tables that reading takes from a code page.
type charset struct {
	page        *codepage.Page
	blank, zero byte
	complete    bool // every byte is a character
	// plain has the ASCII character of each byte that JSON needn't escape, and notPlain for the rest.
	plain [256]byte
	// escaped has each byte as JSON writes it. It is empty for a byte that is no character by itself.
	escaped [256]shortText
	// narrow has what each byte means in a display number.
	narrow [256]byte
	// punches has the digit of each byte that can carry a sign, with punchNegative, and 0 for the rest.
	punches [256]byte
}

type shortText struct {
	text   [7]byte
	length uint8
}

const notPlain, punchNegative = 0x80, 0x80

// The digits of a signed number, as a translation from EBCDIC leaves them and as ASCII compilers write them.
const positivePunches, negativePunches, asciiNegativePunches = "{ABCDEFGHI", "}JKLMNOPQR", "pqrstuvwxy"

var asciiPunches = func() (punches [256]byte) {
	for digit := range byte(10) {
		punches[positivePunches[digit]] = '0' + digit
		punches[negativePunches[digit]] = '0' + digit | punchNegative
	}
	return punches
}()

func newCharset(page *codepage.Page, decimalComma bool) *charset {
	c := &charset{page: page, blank: page.Blank(), zero: '0', complete: true}
	for b := range 256 {
		char := page.Char(byte(b))
		c.narrow[b], c.plain[b] = narrowChar(char, decimalComma), notPlain
		c.complete = c.complete && char != utf8.RuneError && !page.DoubleByte()
		if ' ' <= char && char < utf8.RuneSelf && char != '"' && char != '\\' {
			c.plain[b] = byte(char)
		}
		if e := &c.escaped[b]; char != utf8.RuneError && !page.DoubleByte() {
			e.length = uint8(copy(e.text[:], appendEscaped(nil, []byte(string(char)))))
		}
	}
	if !page.EBCDIC() {
		c.punches = asciiPunches
		for digit := range byte(10) {
			c.punches[asciiNegativePunches[digit]] = '0' + digit | punchNegative
		}
		return c
	}
	// In a number these bytes mean the same under every page, whatever letter the page shows for them.
	c.zero, c.narrow[0x5B], c.narrow[0xC0], c.narrow[0xD0] = 0xF0, '$', '{', '}'
	for zone := byte(0xA); zone <= 0xF; zone++ {
		for digit := range byte(10) {
			c.punches[zone<<4|digit] = '0' + digit | byte(uint16(negativeSigns)>>zone&1)*punchNegative
		}
	}
	return c
}

func narrowChar(char rune, decimalComma bool) byte {
	switch {
	case decimalComma && char == ',':
		return '.'
	case decimalComma && char == '.':
		return ','
	case unicode.Is(unicode.Sc, char):
		return '$'
	case char >= utf8.RuneSelf:
		return '?'
	}
	return byte(char)
}

// widen is the reverse of narrow.
func (c *charset) widen(char byte) byte {
	if i := strings.IndexByte("${}", char); i >= 0 && c.page.EBCDIC() {
		return "\x5B\xC0\xD0"[i]
	}
	return byte(bytes.IndexByte(c.narrow[:], char))
}

// padding returns a blank as an item of this kind stores it.
func (c *charset) padding(kind copybook.Kind) []byte {
	switch kind {
	case copybook.National:
		return []byte{0, ' '}
	case copybook.UTF8:
		return []byte{' '}
	}
	return []byte{c.blank}
}

// trim drops blanks and X'00' from the end. A blank is one bit, so eight bytes are tested at once.
func (c *charset) trim(data []byte) []byte {
	other := ^(uint64(c.blank) * 0x0101010101010101)
	n := len(data)
	for ; n >= 8; n -= 8 {
		if text := binary.LittleEndian.Uint64(data[n-8:n]) & other; text != 0 {
			return data[:n-bits.LeadingZeros64(text)/8]
		}
	}
	for n > 0 && data[n-1]&^c.blank == 0 {
		n--
	}
	return data[:n]
}

// translate fills out with the ASCII of data, and reports whether every character is plain.
func (c *charset) translate(out, data []byte) bool {
	t := &c.plain
	var seen uint64
	if len(data) < 8 {
		for i, b := range data {
			out[i] = t[b]
			seen |= uint64(t[b])
		}
		return seen&notPlain == 0
	}
	// The last eight bytes overlap those before them, which saves a loop for the rest.
	for i, last := 0, len(data)-8; ; i = min(i+8, last) {
		in := (*[8]byte)(data[i : i+8])
		word := uint64(t[in[0]]) | uint64(t[in[1]])<<8 | uint64(t[in[2]])<<16 | uint64(t[in[3]])<<24 |
			uint64(t[in[4]])<<32 | uint64(t[in[5]])<<40 | uint64(t[in[6]])<<48 | uint64(t[in[7]])<<56
		binary.LittleEndian.PutUint64(out[i:i+8], word)
		if seen |= word; i == last {
			return seen&(notPlain*0x0101010101010101) == 0
		}
	}
}

// escape appends data as the inside of a JSON string, if each of its bytes is a character.
func (c *charset) escape(dst, data []byte) (_ []byte, ok bool) {
	const room = len(shortText{}.text)
	n := len(dst)
	dst = slices.Grow(dst, room*len(data))
	for _, b := range data {
		e := &c.escaped[b]
		if e.length == 0 {
			return dst, false
		}
		*(*[room]byte)(dst[n : n+room]) = e.text
		n += int(e.length)
	}
	return dst[:n], true
}
