package copybook

import (
	"slices"
	"strings"
	"unicode/utf8"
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

// A sentence is the tokens before a period, consumed from the front.
type sentence struct {
	tokens []token
	end    Position
}

func sentences(tokens []token) (all []sentence) {
	for len(tokens) > 0 {
		var s sentence
		if s, tokens = cutSentence(tokens); len(s.tokens) > 0 {
			all = append(all, s)
		}
	}
	return all
}

// cutSentence passes over the periods between "==" and "==".
func cutSentence(tokens []token) (_ sentence, rest []token) {
	pseudoText := false
	for i, t := range tokens {
		if t.text == "==" {
			pseudoText = !pseudoText
		} else if t.text == "." && !pseudoText {
			return sentence{tokens[:i], t.pos}, tokens[i+1:]
		}
	}
	return sentence{tokens, tokens[len(tokens)-1].pos}, nil
}

// ignored reports whether s is a heading, a file description or a constant, which often come with the records.
func (s *sentence) ignored() bool {
	first := s.tokens[0]
	return first.is("FD", "SD") || s.isConstant() || len(s.tokens) == 2 && s.tokens[1].is("SECTION", "DIVISION") && levelOf(first) == 0
}

func (s *sentence) isConstant() bool {
	return len(s.tokens) > 3 && s.tokens[0].is("78") && s.tokens[2].is("VALUE") && !slices.ContainsFunc(s.tokens, func(t token) bool { return t.is("PIC", "PICTURE") })
}

func (s *sentence) done() bool { return len(s.tokens) == 0 }

func (s *sentence) peek() token {
	if s.done() {
		return token{pos: s.end}
	}
	return s.tokens[0]
}

func (s *sentence) next() token {
	t := s.peek()
	if !s.done() {
		s.tokens = s.tokens[1:]
	}
	return t
}

func (s *sentence) accept(words ...string) bool {
	if !s.peek().is(words...) {
		return false
	}
	s.next()
	return true
}

func (s *sentence) expected(what string) error {
	if s.done() {
		return s.end.errorf("expected %s before the end of the entry", what)
	}
	if strings.ContainsRune(s.peek().text, utf8.RuneError) {
		return s.peek().pos.errorf("expected %s, found bytes that are not UTF-8: convert the copybook, as with iconv, or transfer it as text", what)
	}
	return s.peek().pos.errorf("expected %s, found %.40q", what, s.peek().text)
}
