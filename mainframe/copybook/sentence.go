package copybook

import (
	"slices"
	"strings"
	"unicode/utf8"
)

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
