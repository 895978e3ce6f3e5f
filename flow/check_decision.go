package flow

import (
	"slices"
	"strings"
)

// origin is where a decision's value can come from.
type origin struct {
	tasks    []NodeID // and the ends of races
	start    bool     // some path has no task before the decision
	parallel bool
	nothing  bool // some path has a failure behind it, and no output
	filtered bool // an earlier decision has turned some values away
}

// subject is a field that a decision chooses by.
type subject struct {
	name  string
	field *Field
}

func (c *checker) checkDecisions(p *paths) {
	filteredUntil := map[*Field]NodeID{}
	for id := range p.End {
		n := &p.Nodes[id]
		if n.Op != OpDecision || !p.live[id] || c.full() {
			continue
		}
		subjects, closed, filtered := p.subjectOfOn(n), true, false
		if n.Step.On == nil {
			from := p.origin(id)
			subjects, filtered = c.subjectsOfOutcome(p, n.Step, from), from.filtered
			closed = len(subjects) == len(from.tasks)
		}
		if closed && len(subjects) > 0 {
			c.checkBranchLabels(n.Step, subjects)
		}
		for _, s := range subjects {
			if !filtered && filteredUntil[s.field] < id && !hasElse(n.Step) {
				c.checkCoverage(n.Step, s)
			}
			filteredUntil[s.field] = max(filteredUntil[s.field], p.filtersUntil(n))
		}
	}
}

// filtersUntil says how far a decision narrows the values that later ones see: within its branches, or for good
// if one of them ends the run.
func (p *paths) filtersUntil(decision *Node) NodeID {
	if slices.ContainsFunc(p.Nodes[decision.Last].After, func(exit NodeID) bool { return !p.live[exit] }) {
		return p.End
	}
	return decision.Last
}

func hasElse(s *Step) bool {
	return slices.ContainsFunc(s.Branches, func(b Branch) bool { return b.Else })
}

func (p *paths) origin(decision NodeID) origin {
	var from origin
	for _, id := range p.trace(p.Nodes[decision].After[0], p.live) {
		n := &p.Nodes[id]
		from.start = from.start || id == 0
		from.parallel = from.parallel || n.Op == OpJoin && len(n.After) > 1
		from.nothing = from.nothing || n.Op == OpCatch || n.Op == OpGateEnd && p.skippable[n.After[1]]
		from.filtered = from.filtered || n.Op == OpDecision
		if n.hasOutcome() {
			from.tasks = append(from.tasks, id)
		}
	}
	return from
}

func (c *checker) subjectsOfOutcome(p *paths, s *Step, from origin) []subject {
	const sayOn = "say what to choose by, like on = `someTask.outcome`"
	switch {
	case from.parallel:
		c.add(s.Pos, sayOn, "this decision follows parallel steps, which have no single outcome")
		return nil
	case from.start || len(from.tasks) == 0:
		c.add(s.Pos, sayOn, "on some path, no task comes before this decision to give it an outcome")
	case from.nothing && !hasElse(s):
		c.add(s.Pos, "add an else branch, or "+sayOn, "after a failure, the step before this decision has no outcome")
	}
	var subjects []subject
	for _, id := range from.tasks {
		task := p.Nodes[id].Task
		switch {
		case task == nil:
			subjects = append(subjects, subject{"the outcome of the race", p.winners(id)})
			continue
		case (task.Each != nil || task.Kind == KindTimer) && (len(from.tasks) == 1 || !hasElse(s)):
			c.add(s.Pos, sayOn, "this decision follows %s, which has no outcome, being a timer or having each", task.Name)
			continue
		case task.Form == nil || task.Each != nil:
			continue
		}
		if field, matched := task.Form.find([]string{"outcome"}); matched == 1 {
			subjects = append(subjects, subject{task.Name + ".outcome", field})
		} else if len(from.tasks) == 1 || !hasElse(s) {
			example := append(fieldNames(task.Form.Fields), "someField")[0]
			c.add(s.Pos, "add that field, or choose by another, like on = `"+task.Name+"."+example+"`",
				"this decision reads %s.outcome, but the form of %[1]s has no such field", task.Name)
		}
	}
	return subjects
}

// winners gives the outcome of a race as a choice between the lanes that can reach its end.
func (p *paths) winners(end NodeID) *Field {
	outcome := &Field{Type: FieldChoice}
	for _, lane := range p.Nodes[p.Nodes[end].Entry].Branches {
		if p.live[p.Nodes[lane].Last] {
			outcome.Choices = append(outcome.Choices, p.LaneName(lane))
		}
	}
	return outcome
}

// subjectOfOn finds the field that a decision chooses by, if its expression is nothing but that field.
func (p *Plan) subjectOfOn(decision *Node) []subject {
	if decision.Expr == nil || len(decision.Expr.Reads()) != 1 {
		return nil
	}
	read := decision.Expr.Reads()[0]
	name, task := read.Name+"."+strings.Join(read.Path, "."), p.Nodes[p.byName[read.Name]].Task
	if task == nil || task.Form == nil || task.Each != nil || name != strings.ReplaceAll(strings.TrimSpace(decision.Expr.Source()), "?.", ".") {
		return nil
	}
	if field, matched := task.Form.find(read.Path); matched == len(read.Path) {
		return []subject{{name, field}}
	}
	return nil
}

// labels lists the values of a field as branches write them, or nil if there is no end to them.
func (f *Field) labels() []string {
	if f.Type == FieldBoolean {
		return []string{"true", "false"}
	}
	return f.Choices
}

func (c *checker) checkBranchLabels(s *Step, subjects []subject) {
	var labels []string
	for _, subject := range subjects {
		if subject.field.labels() == nil {
			return
		}
		labels = append(labels, subject.field.labels()...)
	}
	for _, b := range s.Branches {
		if !b.Else && !c.full() && !slices.Contains(labels, b.Label) {
			hint := c.suggest(b.Label, slices.Values(labels), "it is "+enumerate(labels, "or"))
			c.add(b.Pos, hint, "this branch is never taken: %s can't be %s", subjects[0].name, brief(b.Label))
		}
	}
}

func (c *checker) checkCoverage(s *Step, by subject) {
	missing := slices.DeleteFunc(slices.Clone(by.field.labels()), func(label string) bool {
		return slices.ContainsFunc(s.Branches, func(b Branch) bool { return b.Label == label })
	})
	if len(missing) > 0 {
		c.add(s.Pos, "add "+brief(missing[0])+" = someStep, or an else branch", "%s can be %s, for which this decision has no branch", by.name, enumerate(missing, "or"))
	} else if by.field.Optional {
		c.add(s.Pos, "add an else branch", "%s is optional, and this decision has no branch for when it is left out", by.name)
	}
}
