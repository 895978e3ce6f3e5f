package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration/plan"
)

// scope is the shape of the variables at one place in the rules. It mirrors what a frame has when they run.
type scope struct {
	rules     *Rules
	variables map[string]formula.Shape
	// open says that some enclosing item may be a record of any source.
	open bool
}

func (s *scope) with(name string, shape formula.Shape) *scope {
	next := &scope{s.rules, maps.Clone(s.variables), s.open}
	next.variables[name] = shape
	return next
}

// at returns the scope of an item.
func (s *scope) at(item formula.Shape) *scope {
	next := s.with("item", item)
	if n, ok := item.(*node); ok && n.group.Parent == nil && s.rules.globals[n.source.Name].source != nil {
		next.variables[n.source.Name] = n
	}
	next.open = s.open || item == nil
	return next
}

// Field implements [formula.Shape].
func (s *scope) Field(name string) (formula.Shape, error) {
	if shape, ok := s.variables[name]; ok {
		return shape, nil
	}
	switch source := s.rules.globals[name].source; {
	case source != nil && s.open:
		return source.node, nil
	case source != nil:
		return nil, fmt.Errorf("there is no %s here: reach one by a link, or hand it to this mapper under children", name)
	case name == "parent":
		return nil, errors.New("there is no parent here, since no mapper above this place makes a row")
	case name == "row":
		return nil, errors.New("there is no row here: a mapper has one from its columns on")
	}
	return nil, fmt.Errorf(`there is no variable %s%s (in YAML, a text keeps its quotes inside others: '"%[1]s"')`,
		name, plan.Suggest(name, slices.Collect(maps.Keys(s.variables))))
}

// rowShape is a row of which some columns are set.
type rowShape struct {
	of      string
	columns []string
}

func (r *rowShape) Field(name string) (formula.Shape, error) {
	if slices.Contains(r.columns, name) {
		return nil, nil
	}
	return nil, fmt.Errorf("%s has no column %s at this point%s", r.of, name, plan.Suggest(name, r.columns))
}

type madeShape struct{ *Rules }

func (m madeShape) Field(name string) (formula.Shape, error) {
	table, err := m.table(name)
	if err != nil {
		return nil, err
	}
	row := &rowShape{of: name}
	for _, c := range m.Tables[table].Columns {
		row.columns = append(row.columns, c.Name)
	}
	return formula.ListShape{Item: row}, nil
}

func (r *Rules) table(name string) (int, error) {
	for i, t := range r.Tables {
		if t.Name == name {
			return i, nil
		}
	}
	return 0, fmt.Errorf("no mapper writes the table %s%s", name, plan.Suggest(name, r.plan.Tables()))
}

// trace checks each expression in every place where it can run.
func (r *Rules) trace() {
	top := &scope{rules: r, variables: map[string]formula.Shape{}}
	for _, c := range r.constants {
		top.variables[c.name] = r.shapeOf(c.expression, top)
	}
	for _, l := range r.lookups {
		top.variables[l.Name] = l.shape()
	}
	t := tracer{r, make([]int, len(r.mappers)), make([]int, len(r.mappers))}
	for _, s := range r.sources {
		record := top.at(s.node)
		for _, l := range s.Links {
			r.shapeOf(r.before[l.Index], record)
		}
		for _, l := range s.leaveOut {
			r.shapeOf(l.when, record)
			r.shapeOf(l.also, record)
		}
		root := record.with("root", s.node).with("made", madeShape{r})
		for _, u := range s.useCases {
			r.shapeOf(u.when, root)
			for _, m := range slices.Concat(u.mappers, u.later) {
				t.mapper(m, root)
			}
		}
	}
	for _, m := range r.mappers {
		if t.visits[m.Index] == 0 {
			r.problems.Add(m.At, "no use case and no other mapper uses the mapper %s", m.Name)
		}
	}
}

func (r *Rules) shapeOf(e *expression, s *scope) formula.Shape {
	if e == nil {
		return nil
	}
	shape, err := e.program.Trace(s)
	r.report(e.Expression, err)
	return shape
}

type tracer struct {
	*Rules
	visits, active []int
}

// mostVisits bounds the check of a mapper that is reached in very many ways. The rest are checked as they run.
const mostVisits = 200

func (t tracer) mapper(m *mapper, s *scope) {
	if t.visits[m.Index]++; t.active[m.Index] > 1 || t.visits[m.Index] > mostVisits {
		return
	}
	t.active[m.Index]++
	defer func() { t.active[m.Index]-- }()
	t.shapeOf(m.when, s)
	for _, let := range m.let {
		s = s.with(let.name, t.shapeOf(let.expression, s))
	}
	for _, required := range m.require {
		t.shapeOf(required.expression, s)
	}
	row, below := &rowShape{of: "the row of " + m.Name}, s
	if m.table >= 0 {
		s, below = s.with("row", row), s.with("parent", row)
	}
	for _, c := range m.columns {
		t.shapeOf(c.expression, s)
		row.columns = append(row.columns, c.name)
	}
	t.shapeOf(m.takes, s)
	for _, c := range m.children {
		t.mapper(c.mapper, below.at(formula.ItemOf(t.shapeOf(c.expression, s))))
	}
}
