package flow

import (
	"errors"
	"maps"
	"regexp"
	"unicode/utf8"

	"github.com/segno-flow/segno/internal/spelling"
	"github.com/segno-flow/segno/internal/textfile"
)

// Compile checks a flow and makes its plan. Its error is [Problems]. The flow must not change afterwards.
func Compile(f *Flow) (*Plan, error) {
	r := &report{flow: f}
	plan := check(r)
	if err := r.err(); err != nil {
		return nil, err
	}
	return plan, nil
}

// checker judges a model, whichever front end made it.
type checker struct {
	*report
	tasks        map[string]*Task
	placed       map[string]Pos
	compensators map[string]string // and a task that each compensates
	meant        map[string]bool   // tasks whose name was probably misspelt, and need no second complaint
	steps, lists int

	shapeless bool // no plan can be made
	gaps      bool // the plan lacks steps
}

func check(r *report) *Plan {
	c := &checker{report: r, tasks: map[string]*Task{}, placed: map[string]Pos{}, compensators: map[string]string{}, meant: map[string]bool{}}
	f := r.flow
	c.checkHeader()
	if len(f.Tasks) > MaxTasks {
		c.add(f.Tasks[MaxTasks].Pos, "split the flow", "the flow has more than the limit of %d tasks", MaxTasks)
		return nil
	}
	if c.checkTasks(); c.holes != nil && c.holes.chainLost {
		return nil
	}
	if len(f.Chain) == 0 {
		c.add(f.Pos, "say in which order its tasks run, like first.next(second)", "the flow has no chain")
		return nil
	}
	if c.checkChain(f.Chain, f.Pos, 0); c.shapeless {
		return nil
	}
	if c.checkReferences(); c.shapeless {
		return nil
	}
	c.checkPage()
	c.checkStoredSize()
	return c.checkPlan()
}

// checkStoredSize makes sure that ParseJSON can read back what passes.
func (c *checker) checkStoredSize() {
	const worstGrowth = 16 // of a source, on becoming the JSON form
	if size := len(c.flow.Source); size > 0 && size < MaxSource/worstGrowth {
		return
	}
	if stored, _ := c.flow.MarshalJSON(); len(stored) > MaxSource { // what it can't write, other checks report
		c.add(c.flow.Pos, "split the flow", "the flow's JSON form is larger than the limit of %d MiB", MaxSource>>20)
	}
}

func (c *checker) checkPlan() *Plan {
	b := makePlan(c.flow, c.badExpression)
	if errors.Is(b.err, errTangled) {
		c.add(c.flow.Pos, "give them on = `expression`", "%v", errTangled)
		return nil
	}
	reads := c.checkNamesRead(b.Plan)
	c.checkRunLabels(b.Plan)
	order := newOrder(b.Plan)
	if c.checkDeadlocks(order); order.sorted == nil {
		return nil
	}
	paths := newPaths(order)
	c.checkReads(paths, reads)
	c.checkResets(paths)
	c.checkResetSteps(paths)
	if !c.gaps {
		c.checkDecisions(paths)
	}
	return b.Plan
}

var flowName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

func (c *checker) checkHeader() {
	switch f := c.flow; {
	case f.Name == "" && f.fromJSON:
		c.add(Pos{1, 1}, `add "name": "myFlow"`, "the flow has no name")
	case f.Name == "" && f.Source != "":
		c.add(Pos{1, 1}, "start with a line like: flow myFlow", "the flow has no name")
	case f.Name == "":
		c.add(f.Pos, "", "the flow has no name")
	default:
		c.checkFlowName(f.Pos, "the flow's name", f.Name)
	}
}

func (c *checker) checkFlowName(at Pos, what, name string) {
	if flowName.MatchString(name) {
		c.checkText(at, what, name, maxName)
	} else {
		c.add(at, "use letters, digits, - and _", "%q can't be the name of a flow", brief(name))
	}
}

func (c *checker) checkText(at Pos, what, text string, limit int) {
	if len(text) > limit {
		c.add(at, "shorten it", "%s is longer than the limit of %d bytes", what, limit)
	} else if !utf8.ValidString(text) {
		c.add(at, textfile.SaveAsUTF8, "%s is not UTF-8 text", what)
	}
}

// known reports whether a name is that of a task, and complains if not.
func (c *checker) known(ref Ref) bool {
	if c.tasks[ref.Name] != nil {
		return true
	}
	c.add(ref.Pos, c.suggestTask(ref.Name, "declare it, like: worker "+brief(ref.Name)), "there is no task %s", brief(ref.Name))
	return false
}

func (c *checker) suggestTask(name, fallback string) string {
	if c.full() {
		return ""
	}
	meant := spelling.Closest(name, maps.Keys(c.tasks))
	if meant == "" {
		return fallback
	}
	c.meant[meant] = true
	return "did you mean " + meant + "?"
}

// checkReferences runs once every task has its place.
func (c *checker) checkReferences() {
	f := c.flow
	c.flow.Chain.walk(func(s *Step) {
		c.requirePlaced(s.DependsOn, "nothing can depend on it")
		if s.Kind == StepResetTo {
			c.requirePlaced([]Ref{{s.Task, s.Pos}}, "no reset leads there")
		}
	})
	c.requirePlaced(f.Checkpoints, "it can't be a checkpoint")
	c.requirePlaced(f.NonResettable, "no reset reaches it")
	pairs := 0
	for _, rule := range f.Resets {
		c.requirePlaced(rule.From, "no reset starts there")
		c.requirePlaced(rule.To, "no reset leads there")
		if len(rule.From) == 0 || len(rule.To) == 0 {
			c.add(f.Pos, "name at least one task in each", "a reset rule needs fromTask and toTask")
		} else if pairs += len(rule.From) * len(rule.To); pairs > maxResets {
			c.misshapen(rule.From[0].Pos, "shorten the lists: each fromTask pairs with each toTask", "the flow allows more than the limit of %d resets", maxResets)
			return
		}
	}
	for i := range f.Tasks {
		t := &f.Tasks[i]
		if _, placed := c.placed[t.Name]; !placed && c.compensators[t.Name] == "" && !c.meant[t.Name] && c.tasks[t.Name] == t {
			c.add(t.Pos, "put it in the chain with .next("+brief(t.Name)+"), or remove it", "%s is declared but never used", brief(t.Name))
		}
	}
}

func (c *checker) requirePlaced(refs []Ref, consequence string) {
	for _, ref := range refs {
		if _, placed := c.placed[ref.Name]; c.known(ref) && !placed && c.compensators[ref.Name] != "" {
			c.add(ref.Pos, "name a task of the chain", "%s only compensates %s, so %s", ref.Name, c.compensators[ref.Name], consequence)
		}
	}
}
