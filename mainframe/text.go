package mainframe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/segno-flow/segno/mainframe/codepage"
	"github.com/segno-flow/segno/mainframe/copybook"
)

const nationalBlank, doubleBlank = 0x0020, 0x4040

var (
	errUTF8      = errors.New("the text is not UTF-8")
	errUTF16     = errors.New("the text is not UTF-16")
	errNotDouble = errors.New("double-byte text needs --codepage 930 or 939")
	errNotUTF16  = errors.New("the PIC N text is padded like double-byte EBCDIC, not UTF-16: use --nsymbol dbcs")
)

// appendText appends any elementary value as text, and nothing for a blank number.
func (f *Field) appendText(dst, data []byte, bit int) ([]byte, error) {
	switch {
	case f.kind == copybook.Float:
		return f.appendFloat(dst, data)
	case f.packed.usable:
		if out, ok := f.packed.append(dst, data); ok {
			return out, nil
		}
	case f.kind == copybook.Text:
		if out, ok := f.appendPlain(dst, data); ok {
			return out, nil
		}
		fallthrough
	case !f.kind.Numeric():
		return f.appendCharacters(dst, data)
	}
	var n number
	if cause := f.readNumber(&n, data, bit); cause != nil || n.blank() {
		return dst, cause
	}
	return n.append(dst, f.Item.Scale), nil
}

// appendPlain is the fast way for text that is all printable ASCII, and needs no escapes in JSON.
// It appends a byte for each of data's but the padding, even if they are not all plain.
func (f *Field) appendPlain(dst, data []byte) (_ []byte, ok bool) {
	chars := f.layout.chars
	if !f.layout.opts.KeepPadding {
		data = chars.trim(data)
	}
	start := len(dst)
	dst = slices.Grow(dst, len(data))[:start+len(data)]
	return dst, chars.translate(dst[start:], data)
}

func (f *Field) appendCharacters(dst, data []byte) (_ []byte, cause error) {
	chars, start, keep := f.layout.chars, len(dst), f.layout.opts.KeepPadding
	switch f.kind {
	case copybook.National:
		dst, cause = f.appendNational(dst, data)
	case copybook.DoubleByte:
		if !chars.page.DoubleByte() {
			return dst, errNotDouble
		}
		if !keep {
			data = trimPairs(data, doubleBlank)
		}
		dst, cause = chars.page.DecodeDouble(dst, data)
	case copybook.UTF8:
		if dst = append(dst, data...); !utf8.Valid(data) {
			cause = errUTF8
		}
	default:
		dst, cause = chars.page.Decode(dst, data)
		if !keep && errors.Is(cause, codepage.ErrHalf) && len(chars.trim(data)) < len(data) {
			dst, cause = chars.page.Decode(dst[:start], data[:len(data)-1]) // padding after a lost shift-in
		}
	}
	if !keep {
		dst = dst[:start+len(bytes.TrimRight(dst[start:], " \x00\u3000"))]
	}
	return dst, cause
}

func (f *Field) appendNational(dst, data []byte) ([]byte, error) {
	unpadded := trimPairs(data, doubleBlank)
	switch {
	case len(data)%2 != 0:
		return dst, errUTF16
	case len(unpadded) == 0 && data[0] != 0: // its group was filled with blanks
		return dst, nil
	case f.Item.Usage != "NATIONAL" && f.layout.chars.page.DoubleByte() && bytes.HasSuffix(data, []byte{0x40, 0x40}):
		return dst, errNotUTF16
	}
	for ; len(data) > 0; data = data[2:] {
		c := rune(binary.BigEndian.Uint16(data))
		if utf16.IsSurrogate(c) {
			if data = data[2:]; len(data) == 0 {
				return dst, errUTF16
			}
			if c = utf16.DecodeRune(c, rune(binary.BigEndian.Uint16(data))); c == utf8.RuneError {
				return dst, errUTF16
			}
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst, nil
}

// trimPairs drops two-byte blanks and X'0000' from the end.
func trimPairs(data []byte, blank uint16) []byte {
	for len(data) >= 2 {
		if last := binary.BigEndian.Uint16(data[len(data)-2:]); last != blank && last != 0 {
			break
		}
		data = data[:len(data)-2]
	}
	return data
}
