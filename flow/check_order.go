package flow

import (
	"fmt"
	"slices"
	"strings"
)

func (c *checker) checkDeadlocks(o *order) {
	blamed := map[[2]NodeID]bool{}
	for _, cycle := range o.cycles {
		// Only a dependsOn can point to a later node, so each cycle has one that does.
		start := slices.IndexFunc(cycle, func(w wait) bool { return w.on > w.node })
		cycle = slices.Concat(cycle[start:], cycle[:start])
		if first := cycle[0]; !blamed[[2]NodeID{first.node, first.task}] {
			blamed[[2]NodeID{first.node, first.task}] = true
			c.deadlock(o.Plan, cycle)
		}
	}
}

func (c *checker) deadlock(p *Plan, cycle []wait) {
	first := cycle[0]
	step, awaited := p.Nodes[first.node].Step, p.Nodes[first.task].Task.Name
	at, hint := step.Pos, "remove this dependsOn, or move "+awaited+" before this step"
	if i := slices.IndexFunc(step.DependsOn, func(ref Ref) bool { return ref.Name == awaited }); i >= 0 {
		at = step.DependsOn[i].Pos
	}
	if first.on != first.task {
		hint = "if " + awaited + " fails, what depends on it waits for its handler: remove this dependsOn"
	}
	name := describeStep(step)
	path := []string{name}
	for _, w := range cycle {
		switch n := &p.Nodes[w.on]; {
		case n.Op == OpTask:
			path = append(path, n.Task.Name)
		case n.Op == OpHandled && w.task != 0:
			path = append(path, "the handler of "+p.Nodes[w.task].Task.Name)
		}
	}
	if len(path) == 1 || path[len(path)-1] != name {
		path = append(path, name)
	}
	const shown = 12
	if len(path) > shown {
		path = slices.Concat(path[:shown/2], []string{fmt.Sprintf("%d more", len(path)-shown+1)}, path[len(path)-shown/2+1:])
	}
	c.add(at, hint, "this dependsOn could deadlock: %s waits for %s", path[0], strings.Join(path[1:], ", which waits for "))
}

// describeStep names a step by its task, or else by what it is.
func describeStep(s *Step) string {
	switch s.Kind {
	case StepTask:
		return s.Task
	case StepChain:
		return describeStep(&s.Chain[0])
	default:
		return "this " + string(s.Kind)
	}
}

// checkResets refuses a task of a rule that can take part in no reset. Lists may overlap: with fromTask = [b, c]
// and toTask = [a, b], the pair of b and b just never applies.
func (c *checker) checkResets(p *paths) {
	var questions []question
	for _, rule := range c.flow.Resets {
		for _, from := range rule.From {
			for _, to := range rule.To {
				questions = append(questions, question{node: min(p.byName[to.Name], p.End), task: p.byName[from.Name]})
			}
		}
	}
	answers := p.answer(questions)
	for _, rule := range c.flow.Resets {
		fromUsed, toUsed := make([]bool, len(rule.From)), make([]bool, len(rule.To))
		for i := range rule.From {
			for j := range rule.To {
				if !answers[0].precedes || questions[0].node == p.End {
					fromUsed[i], toUsed[j] = true, true
				}
				questions, answers = questions[1:], answers[1:]
			}
		}
		if j := slices.Index(toUsed, false); j >= 0 && len(rule.From) > 0 {
			c.forwardReset(rule.To[j].Pos, rule.From[0].Name, rule.To[j].Name)
		} else if i := slices.Index(fromUsed, false); i >= 0 && len(rule.To) > 0 {
			c.forwardReset(rule.From[i].Pos, rule.From[i].Name, rule.To[0].Name)
		}
	}
}

func (c *checker) forwardReset(at Pos, from, to string) {
	const hint = "fromTask is the task that is open, and toTask an earlier one that is done"
	if from == to {
		c.add(at, hint, "this reset leads from %s to itself", from)
	} else {
		c.add(at, hint, "this reset points forward: %s comes after %s", to, from)
	}
}

// checkResetSteps requires that the run has been at the target of a resetTo, whichever way it came.
func (c *checker) checkResetSteps(p *paths) {
	var questions []question
	for id := range p.End {
		if n := &p.Nodes[id]; n.Op == OpResetTo && n.Target != 0 && n.Target < p.End && p.live[n.After[0]] {
			questions = append(questions, question{id, n.Target})
		}
	}
	for i, a := range p.answer(questions) {
		const hint = "go back to a task that comes before this step on every path"
		if s := p.Nodes[questions[i].node].Step; !a.precedes {
			c.add(s.Pos, hint, "this reset points forward: %s doesn't come before it", s.Task)
		} else if !a.reached {
			c.add(s.Pos, hint, "this reset goes back to %s, which some path leaves out", s.Task)
		}
	}
}
