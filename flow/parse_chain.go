package flow

import "slices"

var stepWords = []string{"next", "parallel", "race", "decisionBranch", "meanwhile", "onFailure", "onTimeout", "skip", "finish", "abort", "resetTo"}

// chain reads a step and all that follows it after dots. It returns at least one step.
func (r *textReader) chain(t *term) Chain {
	chain := make(Chain, 0, 1+len(t.methods))
	if t.shape != word {
		r.mismatch(t, "a task or a step", "")
		return append(chain, Step{Kind: StepSkip, Pos: t.pos})
	}
	if t.called || slices.Contains(stepWords, t.text) {
		chain = append(chain, r.step(t, "options belong in the task's declaration, and dependsOn in next(task, dependsOn = other)"))
	} else {
		chain = append(chain, Step{Kind: StepTask, Task: t.text, Pos: t.pos})
		r.refuseOptional(t)
	}
	for i := range t.methods {
		chain = append(chain, r.step(&t.methods[i], "the steps are "+enumerate(stepWords, "and")))
	}
	return chain
}

func (r *textReader) refuseOptional(t *term) {
	if t.optional {
		r.add(t.pos, "use decisionBranch with skip", "a step can't be made optional with ?")
	}
}

func (r *textReader) step(t *term, hintIfUnknown string) Step {
	r.refuseOptional(t)
	s := Step{Kind: StepKind(t.text), Pos: t.pos}
	known := options{"dependsOn": r.refsInto(&s.DependsOn)}
	switch s.Kind {
	case "next":
		chain := r.soleChain(t, known)
		return nest(chain, s.DependsOn, t.pos)
	case StepOnFailure, StepOnTimeout, StepMeanwhile:
		s.Chain = r.soleChain(t, options{})
	case StepParallel, StepRace:
		known[""] = func(t *term) {
			for _, element := range r.elements(t) {
				s.Parallel = append(s.Parallel, r.chain(element))
			}
		}
		r.apply(t.args, t.text, known)
	case StepDecision:
		known["on"] = r.expressionInto(&s.On)
		r.apply(r.branches(&s, t.args), t.text, known)
	case StepFinish, StepAbort:
		if len(t.args) > 1 {
			r.add(t.args[1].value.pos, "join them in one pair of quotes", "%s takes one text", t.text)
		}
		r.apply(t.args, t.text, options{"": r.textInto(&s.Text)})
	case StepResetTo:
		r.resetTo(&s, t, known)
	case StepSkip:
		r.apply(t.args, t.text, options{})
	default:
		s.Kind = StepSkip
		if slices.Contains(configurations, t.text) {
			r.lose(t.pos, "remove the dot before it", "%s is not a step of the chain", t.text)
		} else {
			r.lose(t.pos, r.suggest(t.text, slices.Values(stepWords), hintIfUnknown), "%s(...) is not a step", t.token)
		}
	}
	return s
}

func (r *textReader) resetTo(s *Step, t *term, known options) {
	var targets []Ref
	known[""], known["note"] = r.refsInto(&targets), r.expressionInto(&s.Note)
	if r.apply(t.args, t.text, known); len(targets) != 1 {
		r.lose(t.pos, "write it like resetTo(someTask, note = `why`)", "resetTo needs one task to go back to")
		return
	}
	s.Task, s.Pos = targets[0].Name, targets[0].Pos
}

// soleChain reads the arguments of a step that takes exactly one chain.
func (r *textReader) soleChain(t *term, known options) Chain {
	var chain Chain
	known[""] = func(arg *term) {
		if chain != nil {
			r.lose(arg.pos, "use parallel(a, b) for both at once, or a.next(b) for one after the other", "%s takes one step", t.text)
		}
		chain = r.chain(arg)
	}
	r.apply(t.args, t.text, known)
	if chain == nil {
		r.lose(t.pos, "write it like "+t.text+"(someTask)", "%s needs a step", t.text)
		return Chain{{Kind: StepSkip}}
	}
	return chain
}

// branches takes a decision's branches from its arguments, and returns the rest.
func (r *textReader) branches(s *Step, args []argument) (rest []argument) {
	for i := range args {
		arg := &args[i]
		switch bare := arg.key.shape == word; {
		case !arg.keyed():
			r.lose(arg.value.pos, "write it like LABEL = step, or on = `expression`", "this branch has no label")
		case bare && (arg.key.text == "on" || arg.key.text == "dependsOn"):
			rest = append(rest, *arg)
		case bare && arg.key.text == "else":
			s.Branches = append(s.Branches, Branch{Else: true, Chain: r.chain(&arg.value), Pos: arg.key.pos})
		default:
			s.Branches = append(s.Branches, Branch{Label: arg.key.text, Chain: r.chain(&arg.value), Pos: arg.key.pos})
		}
	}
	return rest
}

// nest makes one step of a chain. Every front end uses it, so that equal flows have equal models.
func nest(c Chain, dependsOn []Ref, at Pos) Step {
	s := Step{Kind: StepChain, Chain: c, Pos: at}
	if len(c) == 1 && !c[0].IsAttached() {
		s = c[0]
	}
	s.DependsOn = slices.Concat(s.DependsOn, dependsOn)
	return s
}
