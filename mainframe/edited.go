package mainframe

import (
	"bytes"
	"errors"
	"strings"

	"github.com/segno-flow/segno/mainframe/copybook"
)

var errEdited = errors.New("the characters don't follow the number's picture")

// narrow returns a display number as ASCII.
func (f *Field) narrow(buffer *[copybook.MaxEdited]byte, data []byte) []byte {
	text := buffer[:0]
	if f.Item.Usage != "NATIONAL" {
		for _, b := range data {
			text = append(text, f.layout.chars.narrow[b])
		}
		return text
	}
	for ; len(data) > 1; data = data[2:] {
		text = append(text, narrowChar(rune(data[0])<<8|rune(data[1]), f.layout.book.DecimalComma))
	}
	return text
}

// An unediting follows an edited number's mask, a character at a time.
type unediting struct {
	*number
	mask             string
	started          bool // past the leading zeros that are suppressed
	signed, currency bool
}

func (f *Field) readEdited(n *number, data []byte) error {
	var buffer [copybook.MaxEdited]byte
	text, mask := f.narrow(&buffer, data), f.Item.Mask
	n.length, n.negative = 0, false
	if cut := len(mask) - 2; hasCreditSign(mask) {
		sign := string(text[cut:])
		if n.negative = sign == mask[cut:]; !n.negative && sign != "  " && sign != "**" {
			return errEdited
		}
		text, mask = text[:cut], mask[:cut]
	}
	if isProtectedZero(text, mask) {
		n.digits[0], n.length = '0', 1
		return nil
	}
	if at := punchPosition(f.Item); at >= 0 {
		if punch := asciiPunches[text[at]]; punch != 0 {
			text[at], n.negative = punch&^punchNegative, punch&punchNegative != 0
		}
	}
	u := unediting{number: n, mask: mask}
	for i, c := range text {
		if !u.read(i, c) {
			return errEdited
		}
	}
	return nil
}

// isProtectedZero is true of the likes of ***.**, which is how a picture without a 9 prints zero.
func isProtectedZero(text []byte, mask string) bool {
	for i, c := range text {
		if (c == '.') != (mask[i] == '.') || c != '.' && c != '*' && (c != '$' || mask[i] != '$') {
			return false
		}
	}
	return strings.Contains(mask, "*") && !strings.Contains(mask, "9")
}

func hasCreditSign(mask string) bool {
	return strings.HasSuffix(mask, "CR") || strings.HasSuffix(mask, "DB")
}

// punchPosition finds the digit that carries the sign of a picture such as S9(3).99, or returns -1.
func punchPosition(it *copybook.Item) int {
	switch {
	case !it.Signed || strings.ContainsAny(it.Mask, "+-CD"):
		return -1
	case it.SignLeading:
		return strings.IndexAny(it.Mask, "9Z*")
	}
	return strings.LastIndexAny(it.Mask, "9Z*")
}

// holdsDigit is false for the first of a floating string of signs or currency symbols.
func holdsDigit(mask string, i int) bool {
	switch mask[i] {
	case '9', 'Z', '*':
		return true
	case '+', '-', '$':
		return strings.IndexByte(mask, mask[i]) < i
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (u *unediting) read(i int, c byte) bool {
	symbol := u.mask[i]
	if holdsDigit(u.mask, i) {
		if !isDigit(c) {
			if symbol == '9' || u.started || !u.readFill(c) {
				return false
			}
			c = '0'
		} else {
			u.started = true
		}
		u.digits[u.length] = c
		u.length++
		return true
	}
	switch {
	case symbol == '+' || symbol == '-' || symbol == '$':
		return u.readFill(c)
	case symbol == '.':
		u.started = true
		return c == '.'
	case c == symbol && c != 'B', symbol == 'B' && c == ' ':
		return true
	}
	return !u.started && u.readFill(c)
}

// readFill accepts what editing puts in place of a leading zero.
func (u *unediting) readFill(c byte) bool {
	switch {
	case (c == '+' || c == '-') && !u.signed && strings.ContainsAny(u.mask, "+-"):
		u.signed, u.negative = true, c == '-'
	case c == '$' && !u.currency && strings.Contains(u.mask, "$"):
		u.currency = true
	default:
		return c == ' ' || c == '*' && strings.Contains(u.mask, "*")
	}
	return true
}

// readTyped reads a number that is not aligned with its picture. A point in both the picture and the
// text leaves no doubt about the value, so that is always accepted; the rest only if padded is true.
func (f *Field) readTyped(n *number, data []byte, padded bool) bool {
	it := f.Item
	showsPoint := strings.Contains(it.Mask, ".")
	if !padded && !showsPoint {
		return false
	}
	var buffer [copybook.MaxEdited]byte
	full := f.narrow(&buffer, data)
	text := bytes.Trim(full, " \x00")
	if len(text) == 0 {
		n.length = 0
		return padded
	}
	text, n.negative = cutSign(text, it.Signed && padded)
	whole, fraction, hasPoint := bytes.Cut(text, []byte("."))
	zeros := it.Scale - len(fraction)
	switch implied := !hasPoint && !showsPoint; {
	case !hasPoint && !padded, n.negative && !it.Signed, len(whole)+len(fraction) == 0:
		return false
	case implied && it.Scale != 0 && full[len(full)-1] <= ' ': // "12 " could be 0.12 or 1.20
		return false
	case implied:
		zeros = 0
	}
	for len(whole) > 0 && whole[0] == '0' {
		whole = whole[1:]
	}
	if zeros < 0 || len(whole)+len(fraction)+zeros > it.Digits {
		return false
	}
	n.length = len(appendZeros(append(append(append(n.digits[:0], '0'), whole...), fraction...), zeros))
	for _, c := range n.digits[:n.length] {
		if !isDigit(c) {
			return false
		}
	}
	return true
}

func cutSign(text []byte, punched bool) (_ []byte, negative bool) {
	switch first, last := text[0], text[len(text)-1]; {
	case first == '+' || first == '-':
		return bytes.TrimLeft(text[1:], " "), first == '-'
	case last == '+' || last == '-':
		return text[:len(text)-1], last == '-'
	case punched && asciiPunches[last] != 0:
		text[len(text)-1] = asciiPunches[last] &^ punchNegative
		return text, asciiPunches[last]&punchNegative != 0
	}
	return text, false
}
