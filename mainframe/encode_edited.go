package mainframe

import (
	"errors"
	"strings"
)

func (f *Field) encodeEdited(data, digits []byte, negative bool) error {
	text := edit(f.Item.Mask, digits, negative)
	if at := punchPosition(f.Item); at >= 0 && isDigit(text[at]) {
		text[at] = punch(text[at], negative)
	} else if at >= 0 && negative {
		return errors.New("the digit that would carry the sign is suppressed")
	}
	for i, c := range text {
		if f.Item.Usage == "NATIONAL" {
			data[2*i], data[2*i+1] = 0, narrowChar(rune(c), f.layout.book.DecimalComma)
		} else {
			data[i] = f.layout.chars.widen(c)
		}
	}
	return nil
}

// edit follows COBOL's rules for a MOVE to an edited number, but always shows the last digit, so that
// zero is not written as blanks and read back as null.
func edit(mask string, digits []byte, negative bool) []byte {
	text := []byte(strings.ReplaceAll(mask, "B", " "))
	if hasCreditSign(mask) {
		cut, sign := len(mask)-2, "  "
		if negative {
			sign = mask[cut:]
		}
		copy(text[cut:], sign)
		mask = mask[:cut]
	}
	shown := -1 // the first character that is not suppressed
	for i := range len(mask) {
		significant := mask[i] == '.'
		switch {
		case holdsDigit(mask, i):
			significant = mask[i] == '9' || digits[0] != '0' || len(digits) == 1
			text[i], digits = digits[0], digits[1:]
		case mask[i] == '+' || mask[i] == '-' && negative:
			text[i] = signOf(negative)
		case mask[i] == '-':
			text[i] = ' '
		}
		if significant && shown < 0 {
			shown = i
		}
	}
	suppressZeros(text[:shown], mask)
	return text
}

// suppressZeros fills the leading positions, and moves a floating symbol up to the first digit.
func suppressZeros(leading []byte, mask string) {
	fill, floating := byte(' '), byte(0)
	if strings.Contains(mask, "*") {
		fill = '*'
	}
	for i, symbol := range []byte(mask[:len(leading)]) {
		if strings.IndexByte("+-$", symbol) >= 0 && !holdsDigit(mask, i) {
			if strings.Count(mask, string(symbol)) == 1 {
				continue
			}
			floating = leading[i]
		}
		leading[i] = fill
	}
	if floating != 0 {
		leading[len(leading)-1] = floating
	}
}
