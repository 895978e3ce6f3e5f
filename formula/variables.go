package formula

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// binding is a name given by let.
type binding struct {
	name string
	slot int
}

func isNull(n ast.Node) bool {
	name, isName := n.(*ast.IdentifierNode)
	_, isNil := n.(*ast.NilNode)
	return isNil || isName && name.Value == "null"
}

func (c *compiler) newSlot() int {
	c.slots++
	return c.slots - 1
}

func (c *compiler) variable(n *ast.IdentifierNode) node {
	name := n.Value
	if isNull(n) {
		return constant(nil)
	}
	if strings.HasPrefix(name, "$") {
		raise(c.at(n), "name the variable itself", "a name can't start with $, as %s does", shorten(name))
	}
	for _, b := range slices.Backward(c.bound) {
		if b.name == name {
			return func(r *evaluation) value { return r.slots[b.slot].value }
		}
	}
	c.reads[n] = &Read{Name: name, Offset: c.at(n)}
	index, ok := c.free[name]
	if !ok {
		index = c.newSlot()
		c.free[name] = index
	}
	return func(r *evaluation) value {
		s := &r.slots[index]
		if !s.loaded {
			s.loaded = true
			if r.scope != nil {
				s.value = r.scope.Variable(name).v
			} else if json, ok := r.env.Lookup(name); ok {
				s.value = r.memo.recall(name, json)
			}
		}
		return s.value
	}
}

func (c *compiler) let(n *ast.VariableDeclaratorNode) node {
	if slices.Contains([]string{"null", "nil", "true", "false"}, n.Name) {
		raise(c.at(n), "", "%s is a value, and can't be a name", n.Name)
	}
	definition, index := c.compile(n.Value), c.newSlot()
	c.bound = append(c.bound, binding{n.Name, index})
	body := c.compile(n.Expr)
	c.bound = c.bound[:len(c.bound)-1]
	return func(r *evaluation) value {
		r.slots[index].value = definition(r)
		return body(r)
	}
}

func (c *compiler) pointer(n *ast.PointerNode) node {
	switch {
	case n.Name == "":
		return func(r *evaluation) value { return r.item }
	case n.Name == "index":
		return func(r *evaluation) value { return integer(r.index) }
	case n.Name == "acc" && c.reducing > 0:
		return func(r *evaluation) value { return r.acc }
	}
	raise(c.at(n), "there are #, #index and, in reduce, #acc", "#%s is unknown here", shorten(n.Name))
	return nil
}

func (c *compiler) markOptionalReads(n *ast.BinaryNode) {
	switch n.Operator {
	case "??":
		c.markOptional(n.Left)
		if inner, ok := n.Left.(*ast.BinaryNode); ok && inner.Operator == "??" {
			c.markOptional(inner.Right)
		}
	case "==", "!=":
		if isNull(n.Right) {
			c.markOptional(n.Left)
		}
		if isNull(n.Left) {
			c.markOptional(n.Right)
		}
	}
}

func (c *compiler) markOptional(n ast.Node) {
	if read := c.reads[n]; read != nil {
		read.Optional = true
	}
}
