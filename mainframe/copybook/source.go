package copybook

import (
	"strings"
	"unicode"
)

// A margins value says which columns of a line are program text.
type margins struct{ sequence, identification bool }

const (
	indicatorColumn = 6 // from 0
	rightMargin     = 72
	tabWidth        = 8
)

// A char is a character of program text and where it was.
type char struct {
	r            rune
	line, column int32
}

// readTokens takes the margins under which most entries make sense. Of equals it takes those that drop
// the least text, so that a clause is never lost to a margin that the file doesn't have.
func readTokens(path, text string) []token {
	lines := splitLines(text)
	var best []token
	fewest := -1
	for _, m := range []margins{{}, {sequence: true}, {sequence: true, identification: true}} {
		tokens := scan(path, m.programText(lines))
		faults := countFaults(tokens)
		if len(tokens) == 0 && best != nil {
			continue
		}
		if fewest < 0 || faults < fewest {
			best, fewest = tokens, faults
		}
		if fewest == 0 {
			break
		}
	}
	return best
}

func countFaults(tokens []token) (faults int) {
	for _, s := range sentences(tokens) {
		if !s.ignored() && !s.tokens[0].is("COPY", "REPLACE") {
			if _, err := parseEntry(s); err != nil {
				faults++
			}
		}
	}
	return faults
}

// lineEnds also drops a byte-order mark, and the end-of-file mark that DOS tools leave.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\uFEFF", "", "\x1a", "")

// splitLines expands tabs, so that a character's index is its column on a card.
func splitLines(text string) (lines [][]char) {
	for number, line := range strings.Split(lineEnds.Replace(text), "\n") {
		chars := make([]char, 0, len(line))
		for column, r := range []rune(strings.TrimRightFunc(line, unicode.IsSpace)) {
			c := char{r, int32(number + 1), int32(column + 1)}
			if unicode.IsSpace(r) {
				c.r = ' '
			}
			chars = append(chars, c)
			for r == '\t' && len(chars)%tabWidth != 0 {
				chars = append(chars, c)
			}
		}
		lines = append(lines, chars)
	}
	return lines
}

// programText drops margins and comments, joins continued lines, and ends the others with a line feed.
func (m margins) programText(lines [][]char) (text []char) {
	var quote rune // of a literal that the last line left open
	for _, line := range lines {
		body, continued := m.body(line)
		if len(body) == 0 {
			continue
		}
		if !continued {
			text, quote = append(text, char{r: '\n'}), 0
		} else if body[0].r == quote {
			body = body[1:]
		}
		body, quote = cutComment(body, quote)
		text = append(text, body...)
	}
	return text
}

func (m margins) body(line []char) (body []char, continued bool) {
	if m.identification {
		line = line[:min(len(line), rightMargin)]
	}
	indicator := ' '
	if len(line) > indicatorColumn {
		indicator = line[indicatorColumn].r
	}
	body = trimBlanks(line)
	if m.sequence || indicator == '-' && len(body) == len(line)-indicatorColumn {
		body = trimBlanks(line[min(len(line), indicatorColumn):])
		switch indicator {
		case '-':
			return trimBlanks(body[1:]), true
		case 'D', 'd':
			return nil, false
		}
	}
	if len(body) == 0 || strings.ContainsRune("*/$", body[0].r) || len(body) > 1 && body[0].r == '>' && body[1].r == '>' {
		return nil, false
	}
	return body, false
}

func trimBlanks(line []char) []char {
	for len(line) > 0 && line[0].r == ' ' {
		line = line[1:]
	}
	for len(line) > 0 && line[len(line)-1].r == ' ' {
		line = line[:len(line)-1]
	}
	return line
}

func cutComment(line []char, quote rune) (_ []char, open rune) {
	for i, c := range line {
		switch {
		case c.r == quote:
			quote = 0
		case quote != 0:
		case isQuote(c.r):
			quote = c.r
		case c.r == '*' && i+1 < len(line) && line[i+1].r == '>':
			return trimBlanks(line[:i]), 0
		}
	}
	return line, quote
}

func isQuote(r rune) bool { return r == '\'' || r == '"' }
