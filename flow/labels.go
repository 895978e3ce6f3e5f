package flow

import (
	"regexp"
	"slices"

	"github.com/segno-flow/segno/formula"
)

// Label gives runs a text to be searched by.
type Label struct {
	Name  string
	Value *Expression
	Pos   Pos
}

// PlannedLabel is a label with the tasks that its value depends on.
type PlannedLabel struct {
	Name  string
	Expr  *formula.Expr
	Reads []NodeID
	Needs []NodeID // of Reads, those without whose output it can't be worked out
}

const maxLabels = 16

var labelName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]{0,62}$`)

// ConfigureLabel gives runs a label, which is worked out at the start and whenever a task that it reads is done.
func (f *Flow) ConfigureLabel(name, expression string) *Flow {
	f.Labels = append(f.Labels, Label{Name: name, Value: &Expression{Source: expression}})
	return f
}

func (r *reader) labels(args []argument) {
	for _, arg := range args {
		label := Label{Name: arg.key.text, Pos: arg.key.pos}
		if !arg.keyed() {
			r.add(arg.value.pos, "write it like configureLabels(tier = `input.tier`)", "this label has no name")
		} else if r.expressionInto(&label.Value)(&arg.value); label.Value != nil {
			r.flow.Labels = append(r.flow.Labels, label)
		}
	}
}

func labelsToJSON(labels []Label) map[string]*string {
	byName := map[string]*string{}
	for _, label := range labels {
		byName[label.Name] = label.Value.canonical()
	}
	return byName
}

func (b *planner) planLabels() {
	for _, label := range b.Flow.Labels {
		planned := PlannedLabel{Name: label.Name, Expr: b.compile(label.Value)}
		if planned.Expr != nil {
			for _, read := range planned.Expr.Reads() {
				if task := b.byName[read.Name]; task != 0 {
					if planned.Reads = append(planned.Reads, task); !read.Optional {
						planned.Needs = append(planned.Needs, task)
					}
				}
			}
		}
		b.Labels = append(b.Labels, planned)
	}
}

func (c *checker) checkRunLabels(p *Plan) {
	for i, label := range c.flow.Labels {
		switch {
		case i == maxLabels:
			c.add(label.Pos, "", "a flow may have %d labels", maxLabels)
			return
		case !labelName.MatchString(label.Name):
			c.add(label.Pos, "use up to 63 letters, digits, _, . and -, and begin with a letter", "%s can't name a label", brief(label.Name))
		case slices.ContainsFunc(c.flow.Labels[:i], func(other Label) bool { return other.Name == label.Name }):
			c.add(label.Pos, "", "the label %s is given twice", label.Name)
		}
		if p.Labels[i].Expr != nil {
			c.checkLabelReads(p, label, p.Labels[i].Expr.Reads())
		}
	}
}

func (c *checker) checkLabelReads(p *Plan, label Label, reads []formula.Read) {
	for _, read := range reads {
		r := reading{Read: read, in: label.Value, option: "label", reader: p.End, task: p.byName[read.Name]}
		if read.Name == "errors" || r.task > p.End {
			c.complain(p, r, "a label sees input, and the tasks of the chain", "%s", read.Name)
		} else {
			c.checkNameRead(p, r)
		}
	}
}
