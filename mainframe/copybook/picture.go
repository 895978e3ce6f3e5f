package copybook

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A picture is a PICTURE string with its repeat counts written out, and C or D in place of CR or DB.
type picture string

func expandPicture(text string) (picture, error) {
	var symbols []byte
	for text != "" {
		symbol, rest := text[0], text[1:]
		switch {
		case strings.HasPrefix(text, "CR"), strings.HasPrefix(text, "DB"):
			rest = text[2:]
		case strings.HasPrefix(text, "£"), strings.HasPrefix(text, "¥"), strings.HasPrefix(text, "€"):
			symbol, rest = '$', text[len(string([]rune(text)[0])):]
		case !strings.ContainsRune("AXNGU19SVPZB0/,.+-*$E", rune(symbol)):
			return "", fmt.Errorf("%q is not a picture symbol", []rune(text)[0])
		}
		count := 1
		if inside, ok := strings.CutPrefix(rest, "("); ok {
			var err error
			inside, rest, ok = strings.Cut(inside, ")")
			if count, err = strconv.Atoi(inside); !ok || err != nil || count < 1 {
				return "", errors.New("a repeat count is a number from 1 up, between ( and )")
			}
		}
		if count > MaxRecordSize-len(symbols) {
			return "", fmt.Errorf("it is longer than %d characters", MaxRecordSize)
		}
		symbols, text = append(symbols, strings.Repeat(string(symbol), count)...), rest
	}
	return picture(symbols), nil
}

func (p picture) has(symbols string) bool  { return strings.ContainsAny(string(p), symbols) }
func (p picture) only(symbols string) bool { return strings.Trim(string(p), symbols) == "" }
func (p picture) count(symbol string) int  { return strings.Count(string(p), symbol) }

// hyphenated matches the likes of 999-99-9999, which no compiler takes for a number.
var hyphenated = regexp.MustCompile(`9-+9`)

func (p picture) isText() bool { return p.has("AXE") || hyphenated.MatchString(string(p)) }

func (p picture) swapPointAndComma() picture {
	return picture(strings.NewReplacer(".", ",", ",", ".").Replace(string(p)))
}

// number returns how many digits are stored, and how many of the value's digits follow the point.
func (p picture) number() (digits, scale int, err error) {
	point := strings.IndexAny(string(p), "V.")
	switch {
	case p.count(".") > 1 && !p.has("V"), p.has(".") && p[point:].has(","):
		return 0, 0, errors.New("its points and commas are in the wrong order; --decimal-comma swaps them")
	case commaAsPoint.MatchString(string(p)):
		return 0, 0, errors.New("its separator doesn't mark thousands, so it may be the decimal point: check --decimal-comma")
	case p.count("V")+p.count(".") > 1:
		return 0, 0, errors.New("it has more than one decimal point")
	case len(p.mask()) >= MaxEdited:
		return 0, 0, fmt.Errorf("a number has at most %d digits, and fewer than %d characters", MaxDigits, MaxEdited)
	case p[1:].has("S"):
		return 0, 0, errors.New("an S must come first")
	}
	shape := p.shape()
	if !numberShape.MatchString(shape) {
		return 0, 0, errors.New("it needs a digit, and any P must be at one end, between the digits and the point")
	}
	digits, zeros := strings.Count(shape, "9"), strings.Count(shape, "P")
	_, fraction, _ := strings.Cut(shape, "V")
	switch {
	case digits+zeros > MaxDigits:
		return 0, 0, fmt.Errorf("it has %d digits, and the limit is %d", digits+zeros, MaxDigits)
	case strings.Contains(shape, "P9"):
		return digits, digits + zeros, nil
	}
	return digits, len(fraction) - zeros, nil
}

// commaAsPoint matches the likes of 999,99, which would silently be read a hundred times too large.
var commaAsPoint = regexp.MustCompile(`^[^,.V]*,([9Z*]{1,2}|[9Z*]{4,})[-+BCD]*$`)

var numberShape = regexp.MustCompile(`^(9+V?9*|V9+|V?P+9+|9+P+V?)$`)

// shape reduces a numeric picture to 9, P and V. The first of a floating string holds no digit.
func (p picture) shape() string {
	var shape []byte
	var seen [256]bool
	for _, symbol := range []byte(p) {
		switch symbol {
		case '9', 'Z', '*':
			shape = append(shape, '9')
		case 'P':
			shape = append(shape, 'P')
		case 'V', '.':
			shape = append(shape, 'V')
		case '+', '-', '$':
			if seen[symbol] {
				shape = append(shape, '9')
			}
			seen[symbol] = true
		}
	}
	return string(shape)
}

var maskSymbols = strings.NewReplacer("S", "", "V", "", "P", "", "C", "CR", "D", "DB")

func (p picture) mask() string { return maskSymbols.Replace(string(p)) }
