package flow

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/internal/textfile"
)

// reading is one use of a task's output. The reader is End for the flow's output.
type reading struct {
	formula.Read
	in           *Expression
	option       string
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

// written is an expression of a node, with the option that holds it.
type written struct {
	option string
	source *Expression
	expr   *formula.Expr
}

func (p *Plan) expressionsOf(id NodeID) []written {
	switch n := &p.Nodes[id]; {
	case id == p.End:
		return []written{{"output", p.Flow.Output, p.Output}}
	case n.Op == OpTask:
		return []written{{"input", cmp.Or(n.Task.At, n.Task.Input), n.Expr}, {"each", n.Task.Each, n.Each}, {"until", n.Task.Until, n.Until}}
	case n.Op == OpDecision:
		return []written{{"on", n.Step.On, n.Expr}}
	case n.Op == OpResetTo:
		return []written{{"note", n.Step.Note, n.Expr}}
	default:
		return nil
	}
}

// checkNamesRead checks each name in each expression, and returns the readings whose timing matters.
func (c *checker) checkNamesRead(p *Plan) []reading {
	var readings []reading
	for id := range NodeID(len(p.Nodes)) {
		for _, w := range p.expressionsOf(id) {
			if w.expr == nil {
				continue
			}
			if !utf8.ValidString(w.source.Source) {
				c.add(w.source.Pos, textfile.SaveAsUTF8, "this expression is not UTF-8 text")
			}
			for _, read := range w.expr.Reads() {
				r := reading{Read: read, in: w.source, option: w.option, reader: id, task: p.byName[read.Name]}
				if c.checkNameRead(p, r); r.task != 0 && id <= p.End && !r.isOfItsRound() {
					readings = append(readings, r)
				}
			}
		}
	}
	return readings
}

// isOfItsRound reports whether until reads the output of the round that it judges.
func (r reading) isOfItsRound() bool { return r.option == "until" && r.task == r.reader }

func (p *Plan) hasItem(r reading) bool {
	if r.reader > p.End {
		return slices.ContainsFunc(p.lists, func(task NodeID) bool { return p.Nodes[task].Compensator == r.reader })
	}
	task := p.Nodes[r.reader].Task
	return task != nil && task.Each != nil && r.option != "each"
}

// readsList reports whether a read gives the outputs of all items of a task. Its until and its compensating task
// see that of one.
func (p *Plan) readsList(r reading) bool {
	n := &p.Nodes[r.task]
	return n.Task.Each != nil && !r.isOfItsRound() && n.Compensator != r.reader
}

func (c *checker) complain(p *Plan, r reading, hint, format string, args ...any) {
	reader := "this decision"
	switch n := &p.Nodes[r.reader]; {
	case r.option == "label":
		reader = "this label"
	case n.Op == OpTask:
		reader = n.Task.Name
	case n.Op == OpResetTo:
		reader = "this note"
	case r.reader == p.End:
		reader = "the flow's output"
	}
	c.add(c.within(r.in, r.Offset), hint, reader+" reads "+format, args...)
}

func (c *checker) checkNameRead(p *Plan, r reading) {
	switch {
	case r.Name == "input", r.Name == "undoes" && r.reader > p.End, r.Name == "item" && p.hasItem(r):
	case r.Name == "undoes":
		c.complain(p, r, "read it in a task that another names in compensate", "undoes, which only a compensating task has")
	case r.Name == "item" && r.option == "each":
		c.complain(p, r, "each gives the list, and input reads item", "item before it has a list")
	case r.Name == "item":
		c.complain(p, r, "in map and filter, the item is #", "item, which only a task with each has")
	case r.Name == "errors":
		c.checkErrorsRead(p, r)
	case r.task == 0:
		hint := c.suggest(r.Name, slices.Values(variables[:2]), "an expression sees input, errors and each task by its name; text needs quotes")
		c.complain(p, r, c.suggestTask(r.Name, hint), "%s, but there is no such task", brief(r.Name))
	case p.readsList(r) && len(r.Path) > 0:
		c.complain(p, r, "write "+r.Name+"[0]."+brief(r.Path[0])+", or map("+r.Name+", #."+brief(r.Path[0])+")",
			"%s.%s, but %[1]s has each, so its output is a list", r.Name, brief(r.Path[0]))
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
