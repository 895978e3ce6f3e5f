package flow

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/formula"
)

// reading is one use of a task's output. The reader is End for the flow's output.
type reading struct {
	formula.Read
	in           *Expression
	reader, task NodeID
}

// within returns the place of a byte of an expression.
func (c *checker) within(e *Expression, offset int) Pos {
	if e.Pos.Line == 0 || c.full() {
		return Pos{}
	}
	before := e.Source[:min(max(offset, 0), len(e.Source))]
	if c.flow.fromJSON {
		escaped, _ := jsontext.AppendQuote(nil, before) // bad UTF-8, its only objection, still has a length
		before = string(escaped[1 : len(escaped)-1])
	}
	return e.Pos.after(before)
}

func (c *checker) badExpression(e *Expression, err error) {
	fault, ok := errors.AsType[*formula.Error](err)
	if !ok {
		fault = &formula.Error{Message: err.Error()}
	}
	context := ""
	if e.Pos.Line == 0 {
		context = "in `" + brief(e.Source) + "`: "
	}
	c.add(c.within(e, fault.Offset), fault.Hint, "%s%s", context, fault.Message)
}

// checkNamesRead checks each name in each expression, and returns the readings whose timing matters.
func (c *checker) checkNamesRead(p *Plan) []reading {
	var readings []reading
	for i := range p.Nodes {
		id, n := NodeID(i), &p.Nodes[i]
		var source *Expression
		expr := n.Expr
		switch {
		case id == p.End:
			source, expr = c.flow.Output, p.Output
		case n.Op == OpTask:
			source = n.Task.Input
		case n.Op == OpDecision:
			source = n.Step.On
		}
		if expr == nil {
			continue
		}
		if !utf8.ValidString(source.Source) {
			c.add(source.Pos, saveAsUTF8, "this expression is not UTF-8 text")
		}
		for _, read := range expr.Reads() {
			r := reading{Read: read, in: source, reader: id, task: p.byName[read.Name]}
			if c.checkName(p, r); r.task != 0 && id <= p.End {
				readings = append(readings, r)
			}
		}
	}
	return readings
}

func (c *checker) complain(p *Plan, r reading, hint, format string, args ...any) {
	reader := "this decision"
	if n := &p.Nodes[r.reader]; n.Op == OpTask {
		reader = n.Task.Name
	} else if r.reader == p.End {
		reader = "the flow's output"
	}
	c.add(c.within(r.in, r.Offset), hint, reader+" reads "+format, args...)
}

func (c *checker) checkName(p *Plan, r reading) {
	switch {
	case r.Name == "input", r.Name == "undoes" && r.reader > p.End:
	case r.Name == "undoes":
		c.complain(p, r, "read it in a task that another names in compensate", "undoes, which only a compensating task has")
	case r.Name == "item":
		c.complain(p, r, "in map and filter, the item is #", "item, which only a task with each has")
	case r.Name == "errors":
		c.checkErrorsRead(p, r)
	case r.task == 0:
		hint := c.suggest(r.Name, slices.Values(variables[:2]), "an expression sees input, errors and each task by its name; text needs quotes")
		c.complain(p, r, c.suggestTask(r.Name, hint), "%s, but there is no such task", brief(r.Name))
	case p.Nodes[r.task].Task.Form != nil:
		c.checkFieldsRead(p, r)
	}
}

func (c *checker) checkErrorsRead(p *Plan, r reading) {
	switch {
	case len(r.Path) > 0 && c.tasks[r.Path[0]] == nil:
		c.complain(p, r, c.suggestTask(r.Path[0], "write it like errors.someTask?.message"), "errors.%s, but there is no such task", brief(r.Path[0]))
	case len(r.Path) > 1 && r.Path[1] != "code" && r.Path[1] != "message":
		c.complain(p, r, "an error has code and message", "errors.%s.%s, which errors don't have", r.Path[0], brief(r.Path[1]))
	}
}

// find follows a path into a form. It returns the last field that exists, and how much of the path leads there.
func (f *Form) find(path []string) (field *Field, matched int) {
	field = &Field{Type: FieldObject, Fields: f.Fields}
	for ; matched < len(path); matched++ {
		i := indexOfField(field.Fields, path[matched])
		if i < 0 {
			break
		}
		field = &field.Fields[i]
	}
	return field, matched
}

func (c *checker) checkFieldsRead(p *Plan, r reading) {
	field, matched := p.Nodes[r.task].Task.Form.find(r.Path)
	if matched == len(r.Path) {
		return
	}
	parent := strings.Join(append([]string{r.Name}, r.Path[:matched]...), ".")
	hint := parent + " is of type " + string(field.Type)
	if names := fieldNames(field.Fields); len(names) > 0 {
		hint = c.suggest(r.Path[matched], slices.Values(names), parent+" has "+enumerate(names, "and"))
	} else if field.Type == FieldObject {
		hint = parent + " has no fields"
	}
	c.complain(p, r, hint, "%s.%s, but the form of %s has no such field", parent, brief(r.Path[matched]), r.Name)
}

// checkReads requires that an output is there when it is read, or that the expression allows for null.
func (c *checker) checkReads(p *paths, readings []reading) {
	var questions []question
	var asked []reading
	ask := func(r reading, node NodeID) {
		questions, asked = append(questions, question{node, r.task}), append(asked, r)
	}
	for _, r := range readings {
		switch {
		case c.meant[r.Name] || r.task > p.End && (r.Optional || c.compensators[r.Name] == ""):
		case r.reader < p.End && p.live[r.reader]:
			ask(r, p.Nodes[r.reader].After[0])
		case r.reader == p.End && !r.Optional:
			ask(r, p.End)
		}
	}
	for i, a := range p.answer(questions) {
		c.judgeReading(p.Plan, asked[i], a)
	}
}

func (c *checker) judgeReading(p *Plan, r reading, a answer) {
	async := r.task < p.End && p.Nodes[r.task].Async()
	if c.full() || a.ran && a.settled || r.Optional && (a.settled || !async) {
		return
	}
	allowNull := "write " + r.Name + " ?? null, or another fallback, to allow for that"
	if len(r.Path) > 0 {
		allowNull = "write " + r.Name + "?." + brief(strings.Join(r.Path, ".")) + ", which is null then"
	}
	switch {
	case r.task == r.reader:
		c.complain(p, r, "read the output of an earlier task", "its own output, which it doesn't have yet")
	case r.reader == p.End || a.settled || r.task > p.End:
		c.complain(p, r, allowNull, "%s, which some path leaves undone", r.Name)
	case async:
		c.complain(p, r, "add dependsOn = "+r.Name, "%s, which may still be running", r.Name)
	default:
		c.complain(p, r, "move it before this step, depend on it if it runs in parallel, or "+allowNull, "%s, which may not have run yet", r.Name)
	}
}
