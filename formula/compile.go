package formula

import (
	"cmp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// compiler turns the syntax tree into closures. Expr's own virtual machine is of
// no use here: its operators, indexing and functions are all inexact or unbounded.
type compiler struct {
	syntax
	compiled map[ast.Node]node // a < b < c has b twice in the tree
	depth    int
	reducing int
	hosted   map[string]Function

	slots int
	free  map[string]int
	bound []binding
	reads map[ast.Node]*Read
}

func newCompiler(source string) *compiler {
	return &compiler{
		syntax:   parse(source),
		compiled: map[ast.Node]node{},
		free:     map[string]int{},
		reads:    map[ast.Node]*Read{},
	}
}

func (c *compiler) sortedReads() []Read {
	var reads []Read
	for _, read := range c.reads {
		reads = append(reads, *read)
	}
	slices.SortFunc(reads, func(a, b Read) int { return cmp.Compare(a.Offset, b.Offset) })
	return reads
}

// compile gives every node a cost of one step, and makes it the place of its own errors.
func (c *compiler) compile(n ast.Node) node {
	if known, ok := c.compiled[n]; ok {
		return known
	}
	at := c.at(n)
	if c.depth++; c.depth > maxSourceDepth {
		raise(at, "", tooDeep, maxSourceDepth)
	}
	inner := c.translate(n)
	c.depth--
	c.compiled[n] = func(r *evaluation) value {
		outer := r.at
		r.at = at
		r.spend(1)
		v := inner(r)
		r.at = outer
		return v
	}
	return c.compiled[n]
}

func (c *compiler) compileAll(nodes []ast.Node) []node {
	compiled := make([]node, len(nodes))
	for i, n := range nodes {
		compiled[i] = c.compile(n)
	}
	return compiled
}

func (r *evaluation) evaluateAll(nodes []node) list {
	values := make(list, len(nodes))
	for i, n := range nodes {
		values[i] = n(r)
	}
	return values
}

func (c *compiler) translate(n ast.Node) node {
	switch n := n.(type) {
	case *ast.NilNode:
		return constant(nil)
	case *ast.BoolNode:
		return constant(n.Value)
	case *ast.StringNode:
		return constant(c.textLiteral(n))
	case *ast.IntegerNode, *ast.FloatNode:
		return constant(c.numberLiteral(n))
	case *ast.ArrayNode:
		items := c.compileAll(n.Nodes)
		return func(r *evaluation) value { return r.evaluateAll(items) }
	case *ast.MapNode:
		return c.object(n)
	case *ast.IdentifierNode:
		return c.variable(n)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.PointerNode:
		return c.pointer(n)
	case *ast.ChainNode, *ast.MemberNode, *ast.SliceNode:
		return c.path(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.PredicateNode:
		return c.compile(n.Node)
	case *ast.BuiltinNode:
		return c.call(n, n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(n, name.Value, n.Arguments)
		}
		raise(c.at(n), "call a function, as in upper(name)", "values have no methods")
	case *ast.SequenceNode:
		raise(c.at(n.Nodes[1]), "only let is followed by a semicolon", "an expression has one value, but a second one follows")
	}
	raise(c.at(n), "", "JSON has no such value")
	return nil
}

func constant(v value) node { return func(*evaluation) value { return v } }

func (c *compiler) numberLiteral(n ast.Node) *number {
	text := c.numbers[c.at(n)]
	literal, ok := numberFromText(strings.ReplaceAll(text, "_", ""))
	if !ok {
		raise(c.at(n), "", "%s is not a decimal number", shorten(text))
	}
	literal.parse()
	return literal
}

func (c *compiler) object(n *ast.MapNode) node {
	names, values := make([]node, len(n.Pairs)), make([]node, len(n.Pairs))
	seen := map[string]bool{}
	for i, pair := range n.Pairs {
		pair := pair.(*ast.PairNode)
		if key, ok := pair.Key.(*ast.StringNode); ok {
			name := c.textLiteral(key)
			if seen[name] {
				raise(c.at(key), "", "the field %q is given twice", shorten(name))
			}
			seen[name] = true
		}
		names[i], values[i] = c.compile(pair.Key), c.compile(pair.Value)
	}
	return func(r *evaluation) value {
		o := &object{fields: make([]field, 0, len(names))}
		for i, name := range names {
			r.set(o, as[string](r, "a field's name", name(r)), values[i](r))
		}
		return o
	}
}

func (c *compiler) unary(n *ast.UnaryNode) node {
	operand, operator := c.compile(n.Node), n.Operator
	switch operator {
	case "-":
		if literal, ok := c.negativeLiteral(n); ok {
			return constant(literal)
		}
		return func(r *evaluation) value { return r.negate(operand(r)) }
	case "+":
		return func(r *evaluation) value { return as[*number](r, operator, operand(r)) }
	}
	return func(r *evaluation) value { return !as[bool](r, operator, operand(r)) }
}

// negativeLiteral lets -1e400 keep its text, as 1e400 does.
func (c *compiler) negativeLiteral(n *ast.UnaryNode) (*number, bool) {
	if _, ok := n.Node.(*ast.IntegerNode); !ok {
		return nil, false
	}
	literal := &number{text: "-" + c.numberLiteral(n.Node).text}
	literal.parse()
	return literal, true
}

func (c *compiler) binary(n *ast.BinaryNode) node {
	left, right, operator := c.compile(n.Left), c.compile(n.Right), n.Operator
	c.markOptionalReads(n)
	switch operator {
	case "&&", "and":
		return func(r *evaluation) value { return as[bool](r, operator, left(r)) && as[bool](r, operator, right(r)) }
	case "||", "or":
		return func(r *evaluation) value { return as[bool](r, operator, left(r)) || as[bool](r, operator, right(r)) }
	case "??":
		return func(r *evaluation) value {
			if v := left(r); v != nil {
				return v
			}
			return right(r)
		}
	case "matches":
		return c.matches(left, n.Right)
	}
	apply := operators[operator]
	return func(r *evaluation) value { return apply(r, left(r), right(r)) }
}

func (c *compiler) conditional(n *ast.ConditionalNode) node {
	at := c.at(n.Cond)
	if n.Cond == n.Exp1 {
		raise(at, "give a default with ??", "there is no ?: operator")
	}
	condition, then, otherwise := c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2)
	return func(r *evaluation) value {
		r.at = at
		if as[bool](r, "a condition", condition(r)) {
			return then(r)
		}
		return otherwise(r)
	}
}
