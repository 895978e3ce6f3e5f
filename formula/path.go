package formula

import (
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"
)

// link is one step of a path: .name, [key] or [from:to], perhaps after ?.
type link struct {
	at       int
	optional bool
	name     string
	named    bool
	key      node
	from, to node
}

// path compiles a.b[0]?.c as a whole, so that ?. on null skips all that follows.
func (c *compiler) path(n ast.Node) node {
	base, links := c.links(n)
	start := c.compile(base)
	label := "(...)"
	switch base := base.(type) {
	case *ast.IdentifierNode:
		label = base.Value
	case *ast.PointerNode:
		label = "#" + base.Name
	}
	if read := c.reads[base]; read != nil {
		read.Optional = links[0].optional
		for i := 0; i < len(links) && links[i].named; i++ {
			read.Path = append(read.Path, links[i].name)
		}
	}
	return func(r *evaluation) value {
		v := start(r)
		for i := range links {
			l := &links[i]
			if v == nil && l.optional {
				return nil
			}
			r.at = l.at
			r.spend(1)
			next, ok := r.follow(v, l)
			if !ok {
				r.cannotFollow(pathLabel(label, links[:i]), v, l)
			}
			v = next
		}
		return v
	}
}

func (c *compiler) links(n ast.Node) (base ast.Node, links []link) {
	for {
		switch step := n.(type) {
		case *ast.ChainNode:
			n = step.Node
		case *ast.MemberNode:
			l := link{at: c.at(step), optional: step.Optional}
			if name, ok := step.Property.(*ast.StringNode); ok {
				l.name, l.named = c.textLiteral(name), true
			} else {
				l.key = c.compile(step.Property)
			}
			links, n = append(links, l), step.Node
		case *ast.SliceNode:
			l := link{at: c.at(step), optional: step.Optional, from: c.sliceEnd(step.From), to: c.sliceEnd(step.To)}
			links, n = append(links, l), step.Node
		default:
			slices.Reverse(links)
			return n, links
		}
	}
}

func (c *compiler) sliceEnd(n ast.Node) node {
	if n == nil {
		return nil
	}
	return c.compile(n)
}

func (r *evaluation) follow(v value, l *link) (value, bool) {
	switch {
	case l.named:
		return r.field(v, l.name)
	case l.key == nil:
		return r.slice(v, l)
	}
	key := l.key(r)
	switch v := r.open(v).(type) {
	case *object:
		return r.field(v, as[string](r, "a field's name", key))
	case list:
		return v.item(r.whole("an index", key)), true
	case Table:
		return r.accept(v.Entry(r.export(key))), true
	case Record:
		return r.field(v, as[string](r, "a field's name", key))
	}
	return nil, false
}

func (r *evaluation) field(v value, name string) (value, bool) {
	r.spendBytes(len(name))
	if e, ok := v.(*encoded); ok {
		if found, ok := r.search(e, name); ok {
			return found, true
		}
	}
	if o, ok := r.open(v).(*object); ok {
		return o.get(name), true
	}
	if record, ok := v.(Record); ok {
		return r.accept(record.Field(name)), true
	}
	return nil, false
}

// item counts a negative index from the end, and is null past either end.
func (l list) item(i int) value {
	if i < 0 {
		i += len(l)
	}
	if i < 0 || i >= len(l) {
		return nil
	}
	return l[i]
}

func (r *evaluation) slice(v value, l *link) (value, bool) {
	switch v := r.open(v).(type) {
	case list:
		from, to := r.sliceRange(l, len(v))
		return v[from:to:to], true
	case string:
		r.spendBytes(4 * len(v))
		characters := []rune(v)
		from, to := r.sliceRange(l, len(characters))
		return string(characters[from:to]), true
	}
	return nil, false
}

func (r *evaluation) sliceRange(l *link, length int) (from, to int) {
	position := func(end node, otherwise int) int {
		if end == nil {
			return otherwise
		}
		i := r.whole("a slice", end(r))
		if i < 0 {
			i += length
		}
		return min(max(i, 0), length)
	}
	from = position(l.from, 0)
	return from, max(from, position(l.to, length))
}

func (r *evaluation) cannotFollow(label string, v value, l *link) {
	lacks, hint := "items", ""
	if l.named {
		lacks = "field " + strconv.Quote(shorten(l.name))
	}
	switch r.open(v).(type) {
	case nil:
		hint = "write ?. after " + label + " if it may be missing"
	case list:
		hint = "take one item with [0], or visit each with map"
	case string:
		hint = "take a part of a text with [from:to]"
	}
	r.fail(hint, "%s is %s, so it has no %s", label, r.describe(v), lacks)
}

func pathLabel(label string, links []link) string {
	for _, l := range links {
		if l.named {
			label += "." + l.name
		} else {
			label += "[...]"
		}
	}
	return label
}
