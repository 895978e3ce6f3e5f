package mainframe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// encode leaves data as it was if it fails.
func (f *Field) encode(data []byte, bit int, value string) (err error) {
	switch {
	case f.kind == copybook.Float:
		err = f.encodeFloat(data, value)
	case f.kind.Numeric():
		var d Decimal
		if d, err = ParseDecimal(value); err == nil {
			err = f.encodeNumber(data, bit, d)
		}
	default:
		err = f.encodeText(data, value)
	}
	if err != nil {
		return fmt.Errorf("set %s to %q: %w", f.Path(), value, err)
	}
	return nil
}

func (f *Field) encodeText(data []byte, text string) error {
	encoded, err := f.appendEncoded(nil, text)
	if err != nil {
		return err
	}
	return f.putText(data, encoded)
}

func (f *Field) appendEncoded(dst []byte, text string) ([]byte, error) {
	switch page := f.layout.chars.page; {
	case !utf8.ValidString(text):
		return dst, errUTF8
	case f.kind == copybook.National:
		for _, unit := range utf16.Encode([]rune(text)) {
			dst = binary.BigEndian.AppendUint16(dst, unit)
		}
		return dst, nil
	case f.kind == copybook.DoubleByte:
		return page.EncodeDouble(dst, text)
	case f.kind == copybook.UTF8:
		return append(dst, text...), nil
	default:
		return page.Encode(dst, text)
	}
}

func (f *Field) putText(data, encoded []byte) error {
	if len(encoded) > len(data) {
		return fmt.Errorf("it takes %d bytes, and the field has %d", len(encoded), len(data))
	}
	for n, padding := copy(data, encoded), f.layout.chars.padding(f.kind); n < len(data); {
		n += copy(data[n:], padding)
	}
	return nil
}

func (f *Field) encodeNumber(data []byte, bit int, d Decimal) error {
	it := f.Item
	d, exact := d.Rescale(it.Scale)
	switch {
	case !exact:
		return fmt.Errorf("the picture %s can't hold it exactly", it.Picture)
	case d.negative && !it.Signed:
		return errNegative
	case f.kind == copybook.Binary || f.kind == copybook.Bits:
		return f.encodeInteger(data, bit, d)
	}
	var buffer, padded [copybook.MaxDigits + 2]byte
	digits := d.magnitude.appendDigits(buffer[:0])
	if len(digits) > it.Digits {
		return errTooLong
	}
	digits = append(appendZeros(padded[:0], it.Digits-len(digits)), digits...)
	switch f.kind {
	case copybook.Packed:
		f.encodePacked(data, digits, d.negative)
	case copybook.Zoned:
		f.encodeZoned(data, digits, d.negative)
	default:
		return f.encodeEdited(data, digits, d.negative)
	}
	return nil
}

func (f *Field) encodeInteger(data []byte, bit int, d Decimal) error {
	width, largest := f.widthInBits(), d.magnitude
	if f.Item.Signed {
		width--
	}
	hi, lo := d.Coefficient128()
	if d.negative {
		largest = uint128{^uint64(hi), ^lo}
	}
	if largest.bitLength() > width {
		return errors.New("the number is too large for the field")
	}
	if f.kind == copybook.Binary {
		f.putInteger(data, uint128{uint64(hi), lo})
		return nil
	}
	for at := bit + width - 1; at >= bit; at, lo = at-1, lo>>1 {
		data[at/8] = data[at/8]&^(0x80>>(at%8)) | byte(lo&1)<<(7-at%8)
	}
	return nil
}

func (f *Field) putInteger(data []byte, u uint128) {
	for i := range data {
		if !f.little {
			i = len(data) - 1 - i
		}
		data[i], u = byte(u.lo), uint128{u.hi >> 8, u.hi<<56 | u.lo>>8}
	}
}

// preferredSign is the half-byte that IBM's compilers write.
func (f *Field) preferredSign(negative bool) byte {
	switch {
	case negative:
		return 0xD
	case f.Item.Signed:
		return 0xC
	}
	return 0xF
}

func (f *Field) encodePacked(data, digits []byte, negative bool) {
	clear(data)
	end := 2 * len(data)
	if f.Item.Usage != "COMP-6" {
		data[len(data)-1] = f.preferredSign(negative)
		end--
	}
	for i, digit := range digits {
		half := end - len(digits) + i
		data[half/2] |= (digit - '0') << (4 - half%2*4)
	}
}

func (f *Field) encodeZoned(data, digits []byte, negative bool) {
	it, chars := f.Item, f.layout.chars
	first, signAt := 0, len(data)-1
	if it.SignLeading {
		first, signAt = len(data)-len(digits), 0
	}
	for i, digit := range digits {
		data[first+i] = digit - '0' + chars.zero
	}
	switch {
	case it.SignSeparate:
		data[signAt] = chars.widen(signOf(negative))
	case it.Signed && chars.page.EBCDIC():
		data[signAt] = f.preferredSign(negative)<<4 | data[signAt]&0xF
	case it.Signed:
		data[signAt] = punch(data[signAt], negative)
	}
}

func signOf(negative bool) byte {
	if negative {
		return '-'
	}
	return '+'
}

func punch(digit byte, negative bool) byte {
	if negative {
		return negativePunches[digit-'0']
	}
	return positivePunches[digit-'0']
}
