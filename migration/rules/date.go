package rules

import (
	"fmt"
	"strings"
	"time"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration/target"
)

// dateParts are what the letters of a pattern stand for. Those that a pattern lacks are at their least.
type dateParts struct {
	year, month, day, dayOfYear, hour, minute, second, nanosecond int
	shortYear, hasYear, hasDayOfYear                              bool
}

// parseDate reads a text, or a number with the leading zeros that it lacks. Blanks and zeros are null.
func parseDate(_ formula.Scope, args []formula.Value) (v formula.Value, err error) {
	pattern, _ := args[1].Text()
	var buffer [32]byte
	text, isText := args[0].Text()
	written := append(buffer[:0], text...)
	if n, ok := whole(args[0]); ok && n >= 0 {
		written = appendPadded(buffer[:0], target.Value{Kind: target.Number, Int: n}, len(pattern))
	} else if !isText && !args[0].IsNull() {
		return v, fmt.Errorf("parseDate needs a text or a whole number, not %s", args[0])
	}
	if isBlankDate(written) {
		return v, nil
	}
	parts, ok := readDate(written, pattern)
	switch first, hasWindow := whole(args[len(args)-1]); {
	case ok && !parts.hasYear:
		return v, fmt.Errorf("the pattern %q has no year: write YYYY, YY or CYY", pattern)
	case ok && parts.shortYear && !hasWindow:
		return v, fmt.Errorf(`a year of two digits needs the first year of its window, as in parseDate(x, %q, 1930)`, pattern)
	case parts.shortYear:
		parts.year = int(first) + (parts.year-int(first%100)+100)%100
	}
	t, exists := parts.time()
	if !ok || !exists {
		return v, fmt.Errorf("%q is not a date of the form %s", string(written), pattern)
	}
	return formula.Time(t), nil
}

func isBlankDate(written []byte) bool {
	for _, c := range written {
		if strings.IndexByte("0 -./:", c) < 0 {
			return false
		}
	}
	return true
}

func readDate(written []byte, pattern string) (p dateParts, ok bool) {
	p.month, p.day = 1, 1
	if len(written) != len(pattern) {
		return p, false
	}
	century := -1
	for from, to := 0, 0; from < len(pattern); from = to {
		letter, n, digits := pattern[from], 0, true
		for ; to < len(pattern) && pattern[to] == letter; to++ {
			n, digits = n*10+int(written[to]-'0'), digits && written[to]-'0' <= 9
		}
		switch size := to - from; {
		case letter == 'Y' && (size == 2 || size == 4):
			p.year, p.hasYear, p.shortYear = n, true, size == 2
		case letter == 'C' && size == 1:
			century = 19 + n
		case letter == 'C':
			century = n
		case letter == 'M':
			p.month = n
		case letter == 'D' && size == 3:
			p.dayOfYear, p.hasDayOfYear = n, true
		case letter == 'D':
			p.day = n
		case letter == 'h':
			p.hour = n
		case letter == 'm':
			p.minute = n
		case letter == 's':
			p.second = n
		case letter == 'f' && size <= 9:
			for p.nanosecond = n; size < 9; size++ {
				p.nanosecond *= 10
			}
		default:
			digits = string(written[from:to]) == pattern[from:to]
		}
		if !digits {
			return p, false
		}
	}
	if century >= 0 && p.shortYear {
		p.year, p.shortYear = 100*century+p.year, false
	}
	return p, true
}

func (p dateParts) time() (t time.Time, exists bool) {
	if p.hasDayOfYear {
		p.month, p.day = 1, p.dayOfYear
	}
	t = time.Date(p.year, time.Month(p.month), p.day, p.hour, p.minute, p.second, p.nanosecond, time.UTC)
	year, month, day := t.Date()
	sameDay := p.hasDayOfYear || int(month) == p.month && day == p.day
	return t, sameDay && year == p.year && year >= 1 && year <= 9999 && p.hour < 24 && p.minute < 60 && p.second < 60
}
