package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/migration/plan"
)

// node is the shape of a record, or of a group in one: the names that expressions may use on it.
type node struct {
	rules   *Rules
	source  *plan.Source
	group   *mainframe.Field
	members map[string]*member
}

// member is a field, a level-88 name or a link. One that can't be read from here has only a refusal.
type member struct {
	field     *mainframe.Field
	route     plan.Route
	condition *mainframe.Condition
	node      *node // of a group, or of the records that a link leads to

	isWay, isBack, many bool
	way                 int

	refusal error
}

func (r *Rules) newNode(s *plan.Source, group *mainframe.Field) *node {
	n := &node{rules: r, source: s, group: group, members: map[string]*member{}}
	for f := range plan.Fields(group) {
		m := &member{field: f, route: plan.RouteTo(group, f), many: f.Item.Occurs != nil}
		for above := f.Parent; above != group; above = above.Parent {
			if above.Item.Occurs != nil {
				m.refusal = fmt.Errorf("%s lies in the table %s: take one entry with [0], or visit each with map", plan.NameOf(f.Name), plan.NameOf(above.Name))
			}
		}
		if f.Item.Kind == copybook.Group && m.refusal == nil {
			m.node = r.newNode(s, f)
		}
		n.add(f.Name, m)
		if f.Item.Kind == copybook.Group || m.many {
			continue
		}
		conditions, err := f.Conditions()
		for i, c := range f.Item.Conditions {
			test := &member{field: f, route: m.route, refusal: err}
			if err == nil {
				test.condition, test.refusal = &conditions[i], m.refusal
			}
			n.add(c.Name, test)
		}
	}
	return n
}

// add lets a group's own member keep a name that one further down has too. Among those further down, it is ambiguous.
func (n *node) add(name string, m *member) {
	name = strings.ToUpper(plan.NameOf(name))
	switch other := n.members[name]; {
	case other == nil || len(m.route) == 1 && len(other.route) > 1:
		n.members[name] = m
	case len(other.route) > 1 || len(m.route) == 1:
		n.members[name] = &member{route: m.route, refusal: fmt.Errorf("%s has several fields named %s: name the group too", n.source.Name, name)}
	}
}

func (r *Rules) addWays(l *plan.Link) {
	from, to := r.sources[l.From.Index].node, r.sources[l.To.Index].node
	add := func(n *node, name string, m *member) {
		if n.members[name] != nil {
			r.problems.Add(l.At, "%s has a field named %s: give the link another name", n.source.Name, name)
		}
		n.members[name] = m
	}
	add(from, l.As, &member{isWay: true, way: slices.Index(l.From.Links, l), node: to, many: l.Key.Many()})
	if l.Back != "" {
		add(to, l.Back, &member{isWay: true, isBack: true, way: slices.Index(l.To.Backs, l), node: from, many: true})
	}
}

func (n *node) member(name string) (*member, error) {
	m := n.members[name]
	if m == nil {
		m = n.members[strings.ToUpper(name)]
	}
	if m == nil {
		owner := n.source.Name
		if n.group.Parent != nil {
			owner += "." + plan.NameOf(n.group.Name)
		}
		return nil, fmt.Errorf("%s has no field or link %s%s", owner, name, plan.Suggest(name, slices.Collect(maps.Keys(n.members))))
	}
	return m, m.refusal
}

// Field implements [formula.Shape].
func (n *node) Field(name string) (shape formula.Shape, err error) {
	m, err := n.member(name)
	if err != nil {
		return nil, err
	}
	if n.rules.read[m.field] = true; m.node != nil {
		shape = m.node
	}
	if m.many {
		shape = formula.ListShape{Item: shape}
	}
	return shape, nil
}

// plain reports whether the member is one value of the record itself.
func (m *member) plain() bool {
	return m != nil && m.refusal == nil && m.node == nil && m.condition == nil && !m.many
}
