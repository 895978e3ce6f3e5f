package formula

import (
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/segno-flow/segno/internal/spelling"
)

// Shape is what is known of a value before a program runs. Nil stands for a plain value, or one that is not known.
// Shapes must be comparable.
type Shape interface {
	// Field returns the shape of a field, or an error if such a value never has it.
	Field(name string) (Shape, error)
}

// ListShape is a list of Item.
type ListShape struct{ Item Shape }

// Field implements [Shape].
func (ListShape) Field(name string) (Shape, error) {
	return nil, fmt.Errorf("this is a list, so it has no field %s: take one item with [0], or visit each with map", name)
}

// ItemOf returns the shape of a list's items, or s itself if that is no list.
func ItemOf(s Shape) Shape {
	if l, ok := s.(ListShape); ok {
		return l.Item
	}
	return s
}

type objectShape struct{ fields map[string]Shape }

func (o *objectShape) Field(name string) (Shape, error) {
	if s, ok := o.fields[name]; ok {
		return s, nil
	}
	return nil, fmt.Errorf("the object has no field %s%s", name, spelling.Suggest(name, slices.Collect(maps.Keys(o.fields))))
}

// Trace follows each variable and field that the program may read, and returns the shape of its result. The
// variables are the fields of scope. The first error of a shape is returned as an [*Error].
func (p *Program) Trace(scope Shape) (_ Shape, err error) {
	defer catch(&err)
	t := tracer{syntax: &p.syntax, scope: scope, traced: map[ast.Node]Shape{}}
	return t.trace(p.syntax.tree), nil
}

type tracer struct {
	*syntax
	scope  Shape
	traced map[ast.Node]Shape // a < b < c has b twice in the tree
	names  []string
	shapes []Shape
	item   Shape
}

func (t *tracer) field(of Shape, name string, n ast.Node) Shape {
	if of == nil {
		return nil
	}
	s, err := of.Field(name)
	if err != nil {
		panic(&Error{Offset: t.at(n), Message: err.Error(), cause: err})
	}
	return s
}

func (t *tracer) trace(n ast.Node) Shape {
	s, known := t.traced[n]
	if !known {
		s = t.shapeOf(n)
		t.traced[n] = s
	}
	return s
}

func (t *tracer) shapeOf(n ast.Node) Shape {
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return t.variable(n)
	case *ast.VariableDeclaratorNode:
		t.shapes = append(t.shapes, t.trace(n.Value))
		t.names = append(t.names, n.Name)
		defer func() { t.names, t.shapes = t.names[:len(t.names)-1], t.shapes[:len(t.shapes)-1] }()
		return t.trace(n.Expr)
	case *ast.PointerNode:
		if n.Name == "" {
			return t.item
		}
	case *ast.ChainNode:
		return t.trace(n.Node)
	case *ast.PredicateNode:
		return t.trace(n.Node)
	case *ast.MemberNode:
		return t.member(n)
	case *ast.SliceNode:
		t.trace(n.From)
		t.trace(n.To)
		return t.trace(n.Node)
	case *ast.ArrayNode:
		return ListShape{common(t.traceAll(n.Nodes)...)}
	case *ast.MapNode:
		return t.object(n)
	case *ast.UnaryNode:
		t.trace(n.Node)
	case *ast.BinaryNode:
		if either := common(t.trace(n.Left), t.trace(n.Right)); n.Operator == "??" {
			return either
		}
	case *ast.ConditionalNode:
		t.trace(n.Cond)
		return common(t.trace(n.Exp1), t.trace(n.Exp2))
	case *ast.BuiltinNode:
		return t.call(n.Name, n.Arguments)
	case *ast.CallNode:
		return t.call(n.Callee.(*ast.IdentifierNode).Value, n.Arguments)
	}
	return nil
}

func (t *tracer) traceAll(nodes []ast.Node) (shapes []Shape) {
	for _, n := range nodes {
		shapes = append(shapes, t.trace(n))
	}
	return shapes
}

func (t *tracer) variable(n *ast.IdentifierNode) Shape {
	if isNull(n) {
		return nil
	}
	for i, name := range slices.Backward(t.names) {
		if name == n.Value {
			return t.shapes[i]
		}
	}
	return t.field(t.scope, n.Value, n)
}

// TableShape is a [Table] of Entry.
type TableShape struct{ Entry Shape }

// Field implements [Shape].
func (t TableShape) Field(string) (Shape, error) { return t.Entry, nil }

func (t *tracer) member(n *ast.MemberNode) Shape {
	of := t.trace(n.Node)
	if name, ok := n.Property.(*ast.StringNode); ok {
		return t.field(of, name.Value, n)
	}
	t.trace(n.Property)
	switch of := of.(type) {
	case ListShape:
		return of.Item
	case TableShape:
		return of.Entry
	}
	return nil
}

func (t *tracer) object(n *ast.MapNode) Shape {
	o, computed := &objectShape{map[string]Shape{}}, false
	for _, pair := range n.Pairs {
		pair := pair.(*ast.PairNode)
		t.trace(pair.Key)
		value := t.trace(pair.Value)
		if key, ok := pair.Key.(*ast.StringNode); ok {
			o.fields[t.textLiteral(key)] = value
		} else {
			computed = true
		}
	}
	if computed {
		return nil
	}
	return o
}

func (t *tracer) call(name string, arguments []ast.Node) Shape {
	var shapes []Shape
	for _, argument := range arguments {
		outer := t.item
		if _, ok := argument.(*ast.PredicateNode); ok {
			t.item = ItemOf(shapes[0])
		}
		shapes = append(shapes, t.trace(argument))
		t.item = outer
	}
	switch name {
	case "filter", "unique", "reverse", "sort", "sortBy":
		return shapes[0]
	case "first", "last", "find", "findLast":
		return ItemOf(shapes[0])
	case "map":
		return ListShape{shapes[1]}
	case "concat":
		return common(shapes...)
	case "flatten":
		item := shapes[0]
		for item != ItemOf(item) {
			item = ItemOf(item)
		}
		return ListShape{item}
	}
	return nil
}

// common returns what holds for a value that may have any of the shapes.
func common(shapes ...Shape) (s Shape) {
	for _, next := range shapes {
		a, aIsList := s.(ListShape)
		b, bIsList := next.(ListShape)
		x, xIsObject := s.(*objectShape)
		y, yIsObject := next.(*objectShape)
		switch {
		case next == nil || next == s:
		case s == nil:
			s = next
		case aIsList && bIsList:
			s = ListShape{common(a.Item, b.Item)}
		case xIsObject && yIsObject:
			both := maps.Clone(x.fields)
			for name, field := range y.fields {
				both[name] = common(both[name], field)
			}
			s = &objectShape{both}
		default:
			return nil
		}
	}
	return s
}
