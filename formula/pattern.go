package formula

import (
	"regexp"
	resyntax "regexp/syntax"

	"github.com/expr-lang/expr/ast"
)

const (
	maxPatternBytes        = 1000
	maxPatternInstructions = 5000
)

// matches takes only a literal pattern, so that its mistakes and its cost are known before it runs.
func (c *compiler) matches(subject node, pattern ast.Node) node {
	at := c.at(pattern)
	literal, ok := pattern.(*ast.StringNode)
	if !ok || len(literal.Value) > maxPatternBytes {
		raise(at, "", "matches needs a quoted pattern of at most %d bytes", maxPatternBytes)
	}
	size, err := patternSize(literal.Value)
	if err != nil {
		raise(at, "", "%v", err)
	}
	if size > maxPatternInstructions {
		raise(at, "use smaller repeat counts", "the pattern is too complex")
	}
	compiled := regexp.MustCompile(literal.Value)
	return func(r *evaluation) value {
		text := as[string](r, "matches", subject(r))
		r.spend((len(text) + 1) * size / 8)
		return compiled.MatchString(text)
	}
}

// patternSize is the most work that matching can do for one byte of text.
func patternSize(pattern string) (int, error) {
	tree, err := resyntax.Parse(pattern, resyntax.Perl)
	if err != nil {
		return 0, err
	}
	program, err := resyntax.Compile(tree.Simplify())
	if err != nil {
		return 0, err
	}
	return len(program.Inst), nil
}
