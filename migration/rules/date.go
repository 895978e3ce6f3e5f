package rules

import (
	"fmt"
	"time"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration/target"
)

// dateParts are what the letters of a pattern stand for. Those that a pattern lacks are at their least.
type dateParts struct {
	year, month, day, dayOfYear, hour, minute, second, nanosecond int
	shortYear, hasYear, hasDayOfYear                              bool
}

// datePattern has the first year of the century window, if it has one.
type datePattern struct {
	letters   string
	first     int
	hasWindow bool
}

func parseDate(_ formula.Scope, args []formula.Value) (v formula.Value, err error) {
	letters, _ := args[1].Text()
	first, hasWindow := whole(args[len(args)-1])
	cell, err := cellOf(args[0])
	if err != nil {
		return v, err
	}
	t, present, err := (&datePattern{letters, int(first), hasWindow}).parse(cell)
	if present {
		v = formula.Time(t)
	}
	return v, err
}

// parse reads a text, or a number with the leading zeros that it lacks. Blanks and zeros are no date.
func (p *datePattern) parse(cell target.Value) (t time.Time, present bool, err error) {
	var buffer [32]byte
	written := append(buffer[:0], cell.Text...)
	if cell.Kind == target.Number && cell.Scale == 0 && cell.Int >= 0 {
		written = appendPadded(buffer[:0], cell, len(p.letters))
	} else if cell.Kind != target.Null && cell.Kind != target.Text && cell.Kind != target.LongNumber {
		return t, false, fmt.Errorf("parseDate needs a text or a whole number, not %s", valueOf(cell))
	}
	if isBlankDate(written) {
		return t, false, nil
	}
	parts, ok := readDate(written, p.letters)
	switch {
	case ok && !parts.hasYear:
		return t, false, fmt.Errorf("the pattern %q has no year: write YYYY, YY or CYY", p.letters)
	case ok && parts.shortYear && !p.hasWindow:
		return t, false, fmt.Errorf(`a year of two digits needs the first year of its window, as in parseDate(x, %q, 1930)`, p.letters)
	case parts.shortYear:
		parts.year = p.first + (parts.year-p.first%100+100)%100
	}
	if t, present = parts.time(); !ok || !present {
		return t, false, fmt.Errorf("%q is not a date of the form %s", string(written), p.letters)
	}
	return t, true, nil
}

func isBlankDate(written []byte) bool {
	for _, c := range written {
		if c > '0' && c != ':' || c < '-' && c != ' ' {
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
