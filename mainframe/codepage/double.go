package codepage

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	shiftOut, shiftIn = 0x0E, 0x0F
	firstDouble       = 0x41
	doubleBlank       = 0x4040
)

//go:embed double.txt
var doubleRows string

// doubleChars is zero where a code has no character.
var doubleChars = sync.OnceValue(func() *[1 << 16]rune {
	chars := &[1 << 16]rune{doubleBlank: '\u3000'}
	for first, row := range strings.Split(doubleRows, "\n") {
		for second, c := range []rune(strings.TrimSuffix(row, "\r")) {
			if c != utf8.RuneError {
				chars[(firstDouble+first)<<8|(firstDouble+second)] = c
			}
		}
	}
	return chars
})

var doubleCodes = sync.OnceValue(func() map[rune]uint16 {
	codes := map[rune]uint16{}
	for code, c := range doubleChars() {
		if c != 0 {
			codes[c] = uint16(code)
		}
	}
	return codes
})

// DecodeDouble appends src, which is double-byte characters without shift codes, to dst as UTF-8.
func (p *Page) DecodeDouble(dst, src []byte) ([]byte, error) {
	if len(src)%2 != 0 {
		return dst, ErrHalf
	}
	chars := doubleChars()
	for ; len(src) > 0; src = src[2:] {
		c := chars[binary.BigEndian.Uint16(src)]
		if c == 0 || !p.shifted {
			return dst, ErrUndefined
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst, nil
}

// EncodeDouble appends text to dst as double-byte characters without shift codes.
func (p *Page) EncodeDouble(dst []byte, text string) (_ []byte, err error) {
	for _, c := range text {
		if dst, err = p.appendDouble(dst, c); err != nil {
			break
		}
	}
	return dst, err
}

func (p *Page) appendDouble(dst []byte, c rune) ([]byte, error) {
	code, ok := doubleCodes()[c]
	if !ok || !p.shifted {
		return dst, fmt.Errorf("code page %s has no code for %q here", p.name, c)
	}
	return binary.BigEndian.AppendUint16(dst, code), nil
}

// decodeShifted accepts a missing last shift-in, since a MOVE to a shorter field cuts it off.
func (p *Page) decodeShifted(dst, src []byte) (_ []byte, err error) {
	for len(src) > 0 && err == nil {
		var single, double []byte
		single, src, _ = bytes.Cut(src, []byte{shiftOut})
		double, src, _ = bytes.Cut(src, []byte{shiftIn})
		if dst, err = p.decodeSingle(dst, single); err == nil {
			dst, err = p.DecodeDouble(dst, double)
		}
	}
	return dst, err
}
