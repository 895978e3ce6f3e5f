package formula

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/go-json-experiment/json/jsontext"
)

// syntax is a parsed expression. The parser sees a changed copy of the source:
// number literals are zeros, since it would squeeze them into 64 bits; an object
// given as an argument is in parentheses, since it would be read as a block; and
// an escaped surrogate pair is its character, since each half would be lost.
type syntax struct {
	source  string
	tree    ast.Node
	offsets []int          // source byte for each of the parser's rune positions
	numbers map[int]string // literals, by source byte
}

func parse(source string) syntax {
	checkSource(source)
	s := syntax{source: source, numbers: map[int]string{}}
	for offset := range source {
		s.offsets = append(s.offsets, offset)
	}
	s.offsets = append(s.offsets, len(source))
	tokens, err := lexer.Lex(file.NewSource(source))
	s.check(err)
	if len(tokens) <= 1 {
		raise(0, "", "the expression is empty")
	}
	tree, err := parser.Parse(s.rewrite(tokens))
	s.check(err)
	s.tree = tree.Node
	return s
}

func checkSource(source string) {
	if len(source) > maxSourceBytes {
		raise(0, "", "the expression has %d bytes, over the limit of 64 KiB", len(source))
	}
	if !utf8.ValidString(source) {
		raise(0, "", "the expression is not valid UTF-8")
	}
}

func (s *syntax) rewrite(tokens []lexer.Token) string {
	runes := []rune(s.source)
	replaced := objectArguments(tokens)
	for _, token := range tokens {
		switch {
		case token.Kind == lexer.String && runes[token.From] != '`':
			joinSurrogates(runes[:token.To], token.From, replaced)
		case token.Kind == lexer.Number:
			s.numbers[s.offset(token.Location)] = token.Value
			for i := token.From; i < token.To; i++ {
				if i > token.From || runes[i] != '.' {
					runes[i] = '0'
				}
			}
		}
	}
	var text strings.Builder
	var offsets []int
	for i, r := range runes {
		part, ok := replaced[i]
		if !ok {
			part = string(r)
		}
		text.WriteString(part)
		for range part {
			offsets = append(offsets, s.offsets[i])
		}
	}
	offsets = append(offsets, len(s.source))
	s.offsets = offsets
	return text.String()
}

// joinSurrogates replaces each pair such as \ud83d\ude00, which is how JSON escapes a character beyond 16 bits.
func joinSurrogates(runes []rune, from int, replaced map[int]string) {
	const size = len(`\ud83d\ude00`)
	for i := from; i+size <= len(runes); i++ {
		if runes[i] != '\\' {
			continue
		}
		character, err := jsontext.AppendUnquote(nil, `"`+string(runes[i:i+size])+`"`)
		if err != nil || utf8.RuneCount(character) != 1 {
			i++ // the escaped character may be a backslash
			continue
		}
		replaced[i] = string(character)
		for range size - 1 {
			i++
			replaced[i] = ""
		}
	}
}

// objectArguments maps the braces of each object that follows "," or "(" to their wrapped form.
func objectArguments(tokens []lexer.Token) map[int]string {
	wrapped := map[int]string{}
	var open []int
	for i, token := range tokens {
		switch {
		case token.Is(lexer.Bracket, "{"):
			open = append(open, i)
		case token.Is(lexer.Bracket, "}") && len(open) > 0:
			start := open[len(open)-1]
			open = open[:len(open)-1]
			isArgument := start > 0 && (tokens[start-1].Is(lexer.Operator, ",") || tokens[start-1].Is(lexer.Bracket, "("))
			if isArgument && startsObject(tokens[start+1:]) {
				wrapped[tokens[start].From], wrapped[token.From] = "({", "})"
			}
		}
	}
	return wrapped
}

// startsObject tells an object from a block by what follows the brace: nothing, or a key and a colon.
func startsObject(tokens []lexer.Token) bool {
	depth := 0
	for i, token := range tokens[:len(tokens)-1] {
		if token.Is(lexer.Bracket, "(") {
			depth++
		} else if token.Is(lexer.Bracket, ")") {
			depth--
		}
		if depth == 0 {
			return token.Is(lexer.Bracket, "}") || tokens[i+1].Is(lexer.Operator, ":")
		}
	}
	return false
}

func (s *syntax) offset(at file.Location) int {
	return s.offsets[min(max(at.From, 0), len(s.offsets)-1)]
}

func (s *syntax) at(n ast.Node) int { return s.offset(n.Location()) }

// textLiteral also gives a number that stands as the name of a field.
func (s *syntax) textLiteral(n *ast.StringNode) string {
	if key, ok := s.numbers[s.at(n)]; ok {
		return key
	}
	if !utf8.ValidString(n.Value) {
		raise(s.at(n), "", "the text is not valid UTF-8")
	}
	return n.Value
}

var syntaxHints = map[string]string{
	"=":          "compare with ==",
	"#":          "# stands only in the second argument of a function such as map or filter",
	"contains":   `it is an operator: name contains "x"`,
	"startsWith": `it is an operator: name startsWith "x"`,
	"endsWith":   `it is an operator: name endsWith "x"`,
	"matches":    `it is an operator: name matches "^x"`,
}

const tooDeep = "the expression is nested more than %d levels deep"

// check raises the parser's error, in terms of the real source.
func (s *syntax) check(err error) {
	if err == nil {
		return
	}
	cause := &file.Error{Message: err.Error()}
	errors.As(err, &cause)
	at := s.offset(cause.Location)
	token := cmp.Or(s.source[at:max(at, s.offset(file.Location{From: cause.To}))], "{")
	switch message := strings.TrimPrefix(cause.Message, "compilation failed: "); {
	case message == "unexpected token EOF" || message == "unexpected end of expression":
		raise(len(s.source), "a value or a closing bracket is missing", "the expression ends too early")
	case strings.HasPrefix(message, "unexpected token"):
		raise(at, syntaxHints[token], "unexpected %s", shorten(token))
	case strings.HasPrefix(message, "a map key must be") && at < len(s.source):
		raise(at, `put the name in quotes, as in {"in": 1}`, "expected the name of a field, but found %s", shorten(token))
	case message == "invalid char escape":
		raise(at, `write a backslash twice, as in "\\d+"`, "this text has an unknown escape")
	case strings.Contains(message, "nesting depth"):
		raise(at, "", tooDeep, maxSourceDepth)
	case strings.Contains(message, "cannot be mixed"):
		raise(at, "write (a ?? b) + c", "?? needs parentheses before another operator")
	default:
		raise(at, "", "%s", message)
	}
}
