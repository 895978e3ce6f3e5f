package copybook

import "strings"

// A piece is what COBOL calls a text word: a token split at colons and parentheses, so that :TAG: can
// match a part of a name.
type piece struct {
	token
	attached bool // to the piece before it
}

type replacement struct {
	from, to          []piece
	leading, trailing bool
}

func parseReplacements(s *sentence) (rules []replacement, err error) {
	for !s.done() {
		rule := replacement{leading: s.accept("LEADING"), trailing: s.accept("TRAILING")}
		start := s.peek().pos
		if rule.from, err = parseOperand(s); err != nil {
			return nil, err
		}
		if !s.accept("BY") {
			return nil, s.expected("BY")
		}
		if rule.to, err = parseOperand(s); err != nil {
			return nil, err
		}
		if len(rule.from) == 0 {
			return nil, start.errorf("the text to replace is empty")
		}
		if (rule.leading || rule.trailing) && len(rule.from) > 1 {
			rule.leading, rule.trailing = false, false // a tag such as :TAG: is a word of its own
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseOperand(s *sentence) ([]piece, error) {
	if s.done() {
		return nil, s.expected("a word or ==text==")
	}
	if !s.accept("==") {
		return split([]token{s.next()}), nil
	}
	var text []token
	for !s.accept("==") {
		if s.done() {
			return nil, s.expected("a closing ==")
		}
		text = append(text, s.next())
	}
	return split(text), nil
}

func split(tokens []token) (pieces []piece) {
	for _, t := range tokens {
		for rest := t.text; rest != ""; {
			n := strings.IndexAny(rest, ":()")
			if n < 0 || t.quoted() {
				n = len(rest)
			}
			n = max(n, 1)
			pieces = append(pieces, piece{token{rest[:n], t.pos}, len(rest) < len(t.text)})
			rest = rest[n:]
		}
	}
	return pieces
}

// replace stops soon after maxTokens, which its callers refuse.
func replace(tokens []token, rules []replacement) (out []token) {
	if len(rules) == 0 {
		return tokens
	}
	const longestWord = 1 << 10
	apart := true // the next piece starts a token, whatever it says
	for pieces := split(tokens); len(pieces) > 0 && len(out) <= maxTokens; {
		apart = apart || !pieces[0].attached
		result, used := applyFirst(rules, pieces)
		for i, p := range result {
			if apart || i > 0 && !p.attached || len(out[len(out)-1].text) > longestWord {
				out = append(out, token{p.text, pieces[0].pos})
			} else {
				out[len(out)-1].text += p.text
			}
			apart = false
		}
		pieces = pieces[used:]
	}
	return out
}

func applyFirst(rules []replacement, pieces []piece) (result []piece, used int) {
	for _, rule := range rules {
		if result, ok := rule.apply(pieces); ok {
			return result, len(rule.from)
		}
	}
	return pieces[:1], 1
}

func (r replacement) apply(pieces []piece) ([]piece, bool) {
	if r.leading || r.trailing {
		return r.applyToPart(pieces[0].text)
	}
	for i, want := range r.from {
		if i == len(pieces) || !pieces[i].is(want.text) {
			return nil, false
		}
	}
	return r.to, true
}

func (r replacement) applyToPart(word string) ([]piece, bool) {
	part, with := r.from[0].text, ""
	for _, p := range r.to {
		with += p.text
	}
	switch rest := len(word) - len(part); {
	case rest >= 0 && r.leading && strings.EqualFold(word[:len(part)], part):
		word = with + word[len(part):]
	case rest >= 0 && r.trailing && strings.EqualFold(word[rest:], part):
		word = word[:rest] + with
	default:
		return nil, false
	}
	return split([]token{{text: word}}), true
}
