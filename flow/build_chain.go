package flow

import (
	"cmp"
	"slices"
)

// Steps is what may stand where a step does: a [Task] or a [Sequence].
type Steps interface{ steps() Chain }

func (t Task) steps() Chain { return Chain{{Kind: StepTask, Task: t.Name}} }

// Sequence is a chain that is being built. Its methods return a longer one and leave it as it is, so that one
// start can be carried on in several ways. The zero Sequence has no steps yet.
type Sequence struct {
	before *Sequence
	last   Step
}

func (s Sequence) steps() Chain {
	var chain Chain
	for at := &s; at.before != nil; at = at.before {
		chain = append(chain, at.last)
	}
	slices.Reverse(chain)
	return chain
}

func (s Sequence) then(step Step) Sequence { return Sequence{before: &s, last: step} }

// Start begins a chain.
func Start(step Steps) Sequence { return Sequence{}.Next(step) }

// Parallel begins a chain with steps that run at once.
func Parallel(steps ...Steps) Sequence { return Sequence{}.Parallel(steps...) }

// Race begins a chain with steps of which the first to complete wins.
func Race(steps ...Steps) Sequence { return Sequence{}.Race(steps...) }

// ResetTo goes back to an earlier task, which then shows the value of the expression note, unless that is empty.
func ResetTo(task Task, note string) Sequence {
	s := Step{Kind: StepResetTo, Task: task.Name}
	if note != "" {
		s.Note = &Expression{Source: note}
	}
	return Sequence{}.then(s)
}

// Skip does nothing.
func Skip() Sequence { return Sequence{}.then(Step{Kind: StepSkip}) }

// Finish completes the run early.
func Finish(outcome string) Sequence { return Sequence{}.then(Step{Kind: StepFinish, Text: outcome}) }

// Abort fails the run.
func Abort(reason string) Sequence { return Sequence{}.then(Step{Kind: StepAbort, Text: reason}) }

// Next adds a step.
func (s Sequence) Next(step Steps) Sequence { return s.then(nest(step.steps(), nil, Pos{})) }

// Parallel adds steps that run at once.
func (s Sequence) Parallel(steps ...Steps) Sequence {
	return s.then(Step{Kind: StepParallel, Parallel: lanes(steps)})
}

// Race adds steps that run at once. The first to complete wins, and the others are undone.
func (s Sequence) Race(steps ...Steps) Sequence {
	return s.then(Step{Kind: StepRace, Parallel: lanes(steps)})
}

func lanes(steps []Steps) []Chain {
	return convert(steps, func(step *Steps) Chain { return (*step).steps() })
}

// Meanwhile runs a step beside the one that was added last, until that one ends.
func (s Sequence) Meanwhile(beside Steps) Sequence {
	return s.then(Step{Kind: StepMeanwhile, Chain: beside.steps()})
}

// DecisionBranch adds a decision by the outcome of the step before.
func (s Sequence) DecisionBranch(branches ...Branch) Sequence {
	return s.then(Step{Kind: StepDecision, Branches: slices.Clone(branches)})
}

// DecisionBranchOn adds a decision by the value of an expression.
func (s Sequence) DecisionBranchOn(expression string, branches ...Branch) Sequence {
	return s.then(Step{Kind: StepDecision, On: &Expression{Source: expression}, Branches: slices.Clone(branches)})
}

// When is the branch that a decision takes for a label.
func When(label string, step Steps) Branch { return Branch{Label: label, Chain: step.steps()} }

// Else is the branch that a decision takes when no label matches.
func Else(step Steps) Branch { return Branch{Else: true, Chain: step.steps()} }

// DependsOn makes the step that was added last wait for the completion of tasks.
func (s Sequence) DependsOn(tasks ...Task) Sequence {
	s.before, s.last.Kind = cmp.Or(s.before, &Sequence{}), cmp.Or(s.last.Kind, StepSkip)
	s.last.DependsOn = slices.Concat(s.last.DependsOn, refs(tasks))
	return s
}

// OnFailure guards the step that was added last.
func (s Sequence) OnFailure(handler Steps) Sequence {
	return s.then(Step{Kind: StepOnFailure, Chain: handler.steps()})
}

// OnTimeout guards the step that was added last against the timeout of a task in it.
func (s Sequence) OnTimeout(handler Steps) Sequence {
	return s.then(Step{Kind: StepOnTimeout, Chain: handler.steps()})
}
