package flow

import "cmp"

// ParseJSON reads a flow's JSON form, as [Parse] reads its text.
func ParseJSON(file string, source []byte) (*Flow, error) {
	r, err := newReader(file, source)
	if err != nil {
		return nil, err
	}
	f := r.flow
	f.fromJSON = true
	root, ok := r.parseJSON()
	if !ok {
		return r.result()
	}
	r.apply(r.members(&root, "a flow"), "a flow", options{
		"name":          func(t *term) { f.Name, f.Pos = r.text(t), t.pos },
		"tasks":         r.each(r.jsonTask),
		"chain":         func(t *term) { f.Chain = r.jsonChain(t) },
		"checkpoints":   r.refsInto(&f.Checkpoints),
		"resets":        r.each(func(t *term) { r.resetRule(t.pos, "a reset rule", r.members(t, "a reset rule")) }),
		"nonResettable": r.refsInto(&f.NonResettable),
		"output":        r.expressionInto(&f.Output),
		"page":          func(t *term) { r.page(t.pos, "the page", r.members(t, "the page")) },
		"labels":        func(t *term) { r.labels(r.members(t, "the labels")) },
	})
	return r.result()
}

func (r *reader) each(read func(*term)) func(*term) {
	return func(t *term) {
		for _, element := range r.elements(t) {
			read(element)
		}
	}
}

func (r *reader) members(t *term, what string) []argument {
	if t.shape != object {
		r.mismatch(t, "an object for "+what, "")
		return nil
	}
	return t.items
}

func (r *reader) jsonTask(t *term) {
	var name, kind *term
	var rest []argument
	for _, member := range r.members(t, "a task") {
		switch {
		case member.key.text == "name" && name == nil:
			name = &member.value
		case member.key.text == "kind" && kind == nil:
			kind = &member.value
		default:
			rest = append(rest, member)
		}
	}
	if t.shape != object {
		return
	}
	if name == nil || kind == nil || name.shape != quoted {
		r.lose(t.pos, `write it like {"name": "ship", "kind": "worker"}`, "a task needs a name and a kind")
	} else if known, ok := r.kind(kind.token); ok {
		r.task(name.token, known, rest)
	}
}

func (r *reader) jsonChain(t *term) Chain {
	var chain Chain
	for _, element := range r.elements(t) {
		chain = append(chain, r.jsonStep(element))
	}
	return chain
}

func (r *reader) jsonStep(t *term) Step {
	switch {
	case t.shape == quoted && t.text == string(StepSkip):
		return Step{Kind: StepSkip, Pos: t.pos}
	case t.shape == quoted:
		return Step{Kind: StepTask, Task: t.text, Pos: t.pos}
	case t.shape == list:
		return nest(r.jsonChain(t), nil, t.pos)
	}
	s := Step{Pos: t.pos}
	r.apply(r.members(t, "a step"), "a step", r.stepOptions(&s))
	switch {
	case s.Kind == "" && t.shape == object:
		r.lose(t.pos, "give it one of task, chain, "+enumerate(stepWords[1:], "or"), "this step doesn't say what it does")
	case s.Kind == StepChain && s.On == nil && s.Note == nil:
		return nest(s.Chain, s.DependsOn, s.Pos)
	}
	return s
}

func (r *reader) stepOptions(s *Step) options {
	known := options{"dependsOn": r.refsInto(&s.DependsOn), "on": r.expressionInto(&s.On), "note": r.expressionInto(&s.Note)}
	kind := func(kind StepKind, read func(*term)) {
		known[string(kind)] = func(t *term) {
			if s.Kind != "" {
				r.lose(t.pos, "make two steps of it", "a step can't be both %s and %s", s.Kind, kind)
			}
			s.Kind = kind
			read(t)
		}
	}
	chain := func(t *term) { s.Chain = r.jsonChain(t) }
	task := func(t *term) { s.Task, s.Pos = r.text(t), t.pos }
	lanes := r.each(func(t *term) { s.Parallel = append(s.Parallel, r.jsonChain(t)) })
	kind(StepTask, task)
	kind(StepResetTo, task)
	kind(StepMeanwhile, chain)
	kind(StepChain, chain)
	kind(StepOnFailure, chain)
	kind(StepOnTimeout, chain)
	kind(StepParallel, lanes)
	kind(StepRace, lanes)
	kind(StepDecision, r.each(func(t *term) { s.Branches = append(s.Branches, r.jsonBranch(t)) }))
	kind(StepFinish, r.textInto(&s.Text))
	kind(StepAbort, r.textInto(&s.Text))
	kind(StepSkip, func(t *term) {
		if t.text != "true" {
			r.mismatch(t, "true", "")
		}
	})
	return known
}

func (r *reader) jsonBranch(t *term) Branch {
	b := Branch{Pos: t.pos}
	var label *term
	r.apply(r.members(t, "a branch"), "a branch", options{
		"label": func(t *term) { label, b.Label = t, r.literal(t) },
		"else":  func(t *term) { b.Else = r.boolean(t) },
		"chain": func(t *term) { b.Chain = r.jsonChain(t) },
	})
	if (label != nil) == b.Else {
		r.lose(cmp.Or(label, t).pos, `write it like {"label": "YES", "chain": [...]} or {"else": true, "chain": [...]}`, "a branch needs either a label or else")
	}
	return b
}
