package mainframe

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A literal is a COBOL literal as one field would hold it.
type literal struct {
	raw    []byte // nil for a number
	number Decimal
	float  float64 // in place of number, for a float
}

// quotedPart matches the likes of 'A', N"B" and X'01', of which & may join several.
var quotedPart = regexp.MustCompile(`([A-Za-z]*)('(?:[^']|'')*'|"(?:[^"]|"")*")`)

func (f *Field) parseLiteral(text string) (literal, error) {
	text, all := strings.CutPrefix(text, "ALL ")
	switch strings.ToUpper(text) {
	case "LOW-VALUE", "LOW-VALUES", "NULL", "NULLS":
		return f.repeated([]byte{0}), nil
	case "HIGH-VALUE", "HIGH-VALUES":
		return f.repeated([]byte{0xFF}), nil
	case "SPACE", "SPACES":
		return f.repeated(f.layout.chars.padding(f.kind)), nil
	case "QUOTE", "QUOTES":
		text, all = `'"'`, true
	case "ZERO", "ZEROS", "ZEROES":
		text, all = "0", !f.kind.Numeric()
	}
	data, plain, isHex, err := f.joinParts(text)
	switch {
	case err != nil:
		return literal{}, err
	case all && len(data) > 0:
		return f.repeated(data), nil
	case isHex && len(data) != f.size:
		return literal{}, fmt.Errorf("the field has %d bytes", f.size)
	case f.kind.Numeric() && !isHex:
		return f.parseNumber(plain)
	}
	raw := make([]byte, f.size)
	return literal{raw: raw}, f.putText(raw, data)
}

func (f *Field) repeated(unit []byte) literal {
	return literal{raw: bytes.Repeat(unit, f.size/len(unit)+1)[:f.size]}
}

// joinParts returns the bytes of a literal, and its text without quotes.
func (f *Field) joinParts(text string) (data []byte, plain string, isHex bool, err error) {
	parts := quotedPart.FindAllStringSubmatch(text, -1)
	if parts == nil {
		data, err = f.appendEncoded(nil, text)
		return data, text, false, err
	}
	if strings.Trim(quotedPart.ReplaceAllString(text, ""), " &") != "" {
		return nil, "", false, errors.New("a part of it is not in quotes")
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		prefix, quoted := strings.ToUpper(parts[i][1]), parts[i][2]
		mark := quoted[:1]
		inside := strings.ReplaceAll(quoted[1:len(quoted)-1], mark+mark, mark)
		if plain += inside; strings.HasSuffix(prefix, "X") {
			isHex = true
			data, err = hex.AppendDecode(data, []byte(inside))
		} else {
			data, err = f.appendEncoded(data, inside)
		}
	}
	return data, plain, isHex, err
}

func (f *Field) parseNumber(text string) (l literal, err error) {
	if f.layout.book.DecimalComma {
		text = strings.ReplaceAll(text, ",", ".")
	}
	if f.kind != copybook.Float {
		l.number, err = ParseDecimal(text)
		return l, err
	}
	rounded := make([]byte, f.size)
	if err = f.encodeFloat(rounded, text); err == nil {
		l.float, err = f.readFloat(rounded)
	}
	return l, err
}
