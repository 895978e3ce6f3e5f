package copybook

import (
	"slices"
	"strings"
)

// A token is a word, a picture, a literal with its quotes, a period or "==".
type token struct {
	text string
	pos  Position
}

func (t token) is(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(t.text, word) })
}

func (t token) quoted() bool { return strings.ContainsAny(t.text, `'"`) }

func scan(path string, text []char) (tokens []token) {
	for len(text) > 0 {
		n := tokenLength(text)
		if n == 0 {
			text = text[1:]
			continue
		}
		var word strings.Builder
		for _, c := range text[:n] {
			word.WriteRune(c.r)
		}
		tokens = append(tokens, token{word.String(), Position{path, int(text[0].line), int(text[0].column)}})
		text = text[n:]
	}
	return dropDirectives(tokens)
}

// tokenLength is 0 at a separator.
func tokenLength(text []char) int {
	at := func(i int) rune {
		if i < len(text) {
			return text[i].r
		}
		return '\n'
	}
	delimiter := func(i int) bool { return at(i) == '=' && at(i+1) == '=' }
	ends := func(i int) bool { return at(i) == ' ' || at(i) == '\n' || delimiter(i) }
	switch {
	case delimiter(0):
		return 2
	case at(0) == '.' && ends(1):
		return 1
	case at(0) == ',' || at(0) == ';':
		return 0
	}
	for i := 0; ; i++ {
		switch r := at(i); {
		case ends(i), strings.ContainsRune(".,;", r) && ends(i+1):
			return i
		case isQuote(r) && i > len("NX"): // as in VALUE'A'
			return i
		case isQuote(r):
			return i + literalLength(text[i:])
		}
	}
}

// literalLength stops at the end of the line if the literal is not closed.
func literalLength(text []char) int {
	quote := text[0].r
	for i := 1; i < len(text); i++ {
		switch {
		case text[i].r == '\n':
			return i
		case text[i].r != quote:
		case i+1 < len(text) && text[i+1].r == quote:
			i++
		default:
			return i + 1
		}
	}
	return len(text)
}

// dropDirectives removes what only shapes a listing, and the SQL that DCLGEN puts before a record.
func dropDirectives(tokens []token) (kept []token) {
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		startsLine := i == 0 || tokens[i-1].pos.Line != t.pos.Line
		switch {
		case startsLine && t.is("EJECT", "SKIP1", "SKIP2", "SKIP3"):
		case startsLine && t.is("TITLE") && i+1 < len(tokens) && tokens[i+1].quoted():
			i++
		case t.is("EXEC") && i+2 < len(tokens) && tokens[i+1].is("SQL"):
			end := slices.IndexFunc(tokens[i:], func(t token) bool { return t.is("END-EXEC") })
			if end < 0 {
				return append(kept, tokens[i:]...)
			}
			if tokens[i+2].is("INCLUDE") {
				kept = append(kept, token{"COPY", t.pos}, tokens[i+3], token{".", t.pos})
			}
			i += end
		default:
			kept = append(kept, t)
		}
	}
	return kept
}
