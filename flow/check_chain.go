package flow

import "cmp"

// walk visits every step, outer ones first.
func (c Chain) walk(visit func(*Step)) {
	for i := range c {
		s := &c[i]
		visit(s)
		s.Chain.walk(visit)
		for _, lane := range s.Parallel {
			lane.walk(visit)
		}
		for _, branch := range s.Branches {
			branch.Chain.walk(visit)
		}
	}
}

// misshapen reports a problem that leaves no plan to check further.
func (c *checker) misshapen(at Pos, hint, format string, args ...any) {
	c.add(at, hint, format, args...)
	c.shapeless = true
}

func (c *checker) checkChain(chain Chain, owner Pos, depth int) {
	if len(chain) == 0 {
		c.misshapen(owner, "use skip to do nothing", "this step holds an empty chain")
		return
	}
	if first := &chain[0]; first.IsGuard() {
		c.misshapen(first.Pos, "write it like task."+string(first.Kind)+"(handler)", "%s has no step before it to guard", first.Kind)
	} else if first.IsAttached() {
		c.misshapen(first.Pos, "write it like task.meanwhile(other)", "meanwhile has no step before it to run beside")
	}
	for i := range chain {
		if c.steps++; c.steps == MaxSteps+1 {
			c.misshapen(chain[i].Pos, "split the flow", "the flow has more than the limit of %d steps", MaxSteps)
		}
		if c.steps > MaxSteps {
			return
		}
		c.checkStep(&chain[i], depth+attachedAfter(chain[i+1:]))
	}
}

// attachedAfter counts levels of nesting: each attached step holds the step and those attached before it.
func attachedAfter(rest Chain) int {
	count := 0
	for count < len(rest) && count <= MaxNesting && rest[count].IsAttached() {
		count++
	}
	return count
}

func (c *checker) checkStep(s *Step, depth int) {
	if depth > MaxNesting {
		c.misshapen(s.Pos, "chain steps with a.next(b).next(c), which doesn't nest", "steps are nested more than %d deep", MaxNesting)
		c.steps = MaxSteps + 1 // ends the walk
		return
	}
	if s.On != nil && s.Kind != StepDecision {
		c.add(s.On.Pos, "remove it", "only decisionBranch takes on")
	}
	if s.Note != nil && s.Kind != StepResetTo {
		c.add(s.Note.Pos, "remove it", "only resetTo takes note")
	}
	if s.IsAttached() && len(s.DependsOn) > 0 {
		c.add(s.DependsOn[0].Pos, "give it to a step within", "%s can't have dependsOn", s.Kind)
	}
	switch s.Kind {
	case StepTask:
		c.place(Ref{s.Task, s.Pos})
	case StepChain, StepOnFailure, StepOnTimeout, StepMeanwhile:
		c.checkChain(s.Chain, s.Pos, depth+1)
	case StepParallel:
		if len(s.Parallel) == 0 {
			c.misshapen(s.Pos, "write it like parallel(a, b)", "parallel has no steps")
		}
		for _, lane := range s.Parallel {
			c.checkChain(lane, s.Pos, depth+1)
		}
	case StepRace:
		c.checkRace(s, depth)
	case StepDecision:
		c.checkBranches(s, depth)
	case StepFinish, StepAbort:
		c.checkText(s.Pos, "the text of "+string(s.Kind), s.Text, maxText)
	case StepSkip, StepResetTo:
	default:
		c.misshapen(s.Pos, "", "%q is not a kind of step", brief(string(s.Kind)))
	}
}

func (c *checker) checkRace(s *Step, depth int) {
	if len(s.Parallel) < 2 {
		c.misshapen(s.Pos, "write it like race(a, b)", "a race needs at least two steps")
	}
	for _, lane := range s.Parallel {
		if c.checkChain(lane, s.Pos, depth+1); c.shapeless {
			continue
		}
		hasTask := false
		if lane.walk(func(s *Step) { hasTask = hasTask || s.Kind == StepTask }); !hasTask {
			c.misshapen(lane[0].Pos, "begin it with a task, such as a timer", "this step of a race has no task, so it would always come first")
		}
	}
}

func (c *checker) place(ref Ref) {
	first, placed := c.placed[ref.Name]
	switch {
	case !c.known(ref):
		c.gaps = true
	case placed:
		c.gaps = true
		c.add(ref.Pos, "a task stands at one place: declare a second one, which may have the same queue or call", "%s is placed twice%s", ref.Name, also(first))
	default:
		c.placed[ref.Name] = ref.Pos
		if undone := c.compensators[ref.Name]; undone != "" {
			c.add(ref.Pos, "it runs by itself when that is undone; to do the same work here, declare a second task",
				"%s compensates %s, so it can't stand in the chain", ref.Name, undone)
		}
	}
}

func (c *checker) checkBranches(s *Step, depth int) {
	if len(s.Branches) == 0 {
		c.misshapen(s.Pos, "write it like decisionBranch(YES = a, else = skip)", "decisionBranch has no branches")
	}
	type key struct {
		label  string
		isElse bool
	}
	seen := make(map[key]bool, len(s.Branches))
	for _, b := range s.Branches {
		if b.Else {
			b.Label = "else"
		}
		if seen[key{b.Label, b.Else}] {
			c.add(b.Pos, "remove one, or join them with parallel", "this decision has the branch %s twice", brief(b.Label))
		}
		seen[key{b.Label, b.Else}] = true
		c.checkFreeName(b.Pos, "a branch's label", b.Label)
		c.checkChain(b.Chain, cmp.Or(b.Pos, s.Pos), depth+1)
	}
}
