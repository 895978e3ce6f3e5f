package flow

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// shape says what a token or a term is. Punctuation is its own shape.
type shape rune

const (
	endOfFile shape = -iota
	word            // a name, number or duration
	quoted
	backticked
	malformed // its text is the complaint

	list   shape = '['
	object shape = '{'
)

type token struct {
	shape shape
	text  string
	pos   Pos
}

// cursor turns rising byte offsets into places.
type cursor struct {
	source string
	offset int
	pos    Pos
}

func newCursor(source string) cursor { return cursor{source: source, pos: Pos{1, 1}} }

func (c *cursor) moveTo(offset int) Pos {
	offset = min(max(offset, c.offset), len(c.source))
	c.pos, c.offset = c.pos.after(c.source[c.offset:offset]), offset
	return c.pos
}

func (c *cursor) rest() string { return c.source[c.offset:] }

// after returns the place at which a text ends that starts at p.
func (p Pos) after(text string) Pos {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		p, text = Pos{p.Line + strings.Count(text, "\n"), 1}, text[last+1:]
	}
	p.Column += utf8.RuneCountInString(text)
	return p
}

// scan returns the next token of flow text.
func (c *cursor) scan() token {
	end := c.pos
	c.skipBlanks()
	rest, t := c.rest(), token{pos: c.pos}
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		t.pos = end
	case first == '"':
		t.shape, t.text, size = scanQuoted(rest)
	case first == '`':
		if source, _, closed := strings.Cut(rest[1:], "`"); closed {
			t.shape, t.text, size = backticked, source, len(source)+2
		} else {
			t.shape, t.text = malformed, "this expression has no closing backtick"
		}
	case inWord(first):
		size = wordLength(rest)
		t.shape, t.text = word, rest[:size]
	case first == utf8.RuneError && size == 1:
		t.shape, t.text = malformed, "this is not UTF-8 text"
	case first == 0:
		t.shape, t.text = malformed, "a zero byte has no place in flow text"
	default:
		t.shape, t.text = shape(first), rest[:size]
	}
	c.moveTo(c.offset + size)
	return t
}

func (c *cursor) skipBlanks() {
	rest := strings.TrimLeftFunc(c.rest(), unicode.IsSpace)
	for strings.HasPrefix(rest, "//") {
		_, rest, _ = strings.Cut(rest, "\n")
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
	}
	c.moveTo(len(c.source) - len(rest))
}

func inWord(c rune) bool {
	return c == '_' || c == '-' || unicode.IsLetter(c) || unicode.IsDigit(c) || c >= utf8.RuneSelf && unicode.IsMark(c)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// wordLength takes a point between digits as part of the word, as in 1.5h.
func wordLength(text string) int {
	for i, c := range text {
		decimalPoint := c == '.' && isDigit(text[i-1]) && i+1 < len(text) && isDigit(text[i+1])
		if !inWord(c) && !decimalPoint {
			return i
		}
	}
	return len(text)
}

func scanQuoted(text string) (_ shape, content string, size int) {
	for size = 1; size < len(text) && text[size] != '\n'; size++ {
		switch text[size] {
		case '\\':
			size++
		case '"':
			content, err := jsontext.AppendUnquote(nil, strings.ReplaceAll(text[:size+1], "\t", `\t`))
			if err != nil {
				return malformed, `quoted text must be UTF-8, with no escapes but JSON's, such as \" and \\`, size + 1
			}
			return quoted, string(content), size + 1
		}
	}
	return malformed, "this text has no closing quote on its line", min(size, len(text))
}
