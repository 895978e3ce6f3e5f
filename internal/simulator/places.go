package simulator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/segno-flow/segno/flow"
)

// surveyed is a flow with the places of its tasks.
type surveyed struct {
	flow   *flow.Flow
	places map[string]*place
}

// place is what a flow's model says of one task.
type place struct {
	*flow.Task
	nonResettable bool
	checkpoint    bool

	// region is the path of the branches, guarded steps and handlers that it stands in: the parts of a flow that
	// may be left out while the chain goes on.
	region  string
	guarded bool
	beside  bool // in a handler that may run while the chain goes on
	needs   []need

	aside bool     // in what a meanwhile runs
	mains []string // the tasks that it runs beside, where such a step is one task
	lanes []*lane  // of the races that it stands in
}

// lane is one step of a race.
type lane struct {
	race *flow.Step
	name string
}

// need is a task that comes before another.
type need struct {
	task       string
	completion bool   // and not only its trigger
	within     string // the region outside which this need doesn't hold
	direct     bool   // the dependsOn of a step that the other task stands in
}

// isCertain reports whether the run can't come to p without the other task having taken part.
func (p *place) isCertain(other *place) bool { return strings.HasPrefix(p.region, other.region) }

// survey works out the places of a flow's tasks.
type survey struct {
	places  map[string]*place
	regions int
	placed  []*place
}

func placesOf(f *flow.Flow) map[string]*place {
	s := survey{places: map[string]*place{}}
	for i := range f.Tasks {
		s.places[f.Tasks[i].Name] = &place{Task: &f.Tasks[i], nonResettable: f.Tasks[i].Kind == flow.KindSignal}
	}
	for _, ref := range f.NonResettable {
		s.places[ref.Name].nonResettable = true
	}
	for _, ref := range f.Checkpoints {
		s.places[ref.Name].checkpoint = true
	}
	s.chain(f.Chain, "", nil)
	for _, p := range s.places {
		p.mains, p.lanes = nil, nil
	}
	s.chain(f.Chain, "", nil) // now that it is known which tasks are guarded, wherever a dependsOn points
	return s.places
}

func (s *survey) inside(region string) string {
	s.regions++
	return fmt.Sprint(region, s.regions, "/")
}

// chain, like the methods below it, takes what its steps need and returns what the next step does.
func (s *survey) chain(c flow.Chain, region string, before []need) []need {
	for len(c) > 0 {
		first, rest := c.Split()
		before, c = s.attached(first, region, before), rest
	}
	return before
}

func (s *survey) attached(c flow.Chain, region string, before []need) []need {
	switch {
	case len(c) == 1:
		return s.dependsOn(&c[0], region, before)
	case c[len(c)-1].IsGuard():
		return s.guard(c, region, before)
	}
	after := s.attached(c[:len(c)-1], region, before)
	first := len(s.placed)
	s.chain(c[len(c)-1].Chain, s.inside(region), before)
	for _, p := range s.placed[first:] {
		if p.aside = true; len(c) == 2 && c[0].Kind == flow.StepTask {
			p.mains = append(p.mains, c[0].Task)
		}
	}
	return after
}

func (s *survey) guard(c flow.Chain, region string, before []need) []need {
	first := len(s.placed)
	after := s.attached(c[:len(c)-1], s.inside(region), before)
	mayFailLate := false
	for _, p := range s.placed[first:] {
		p.guarded = true
		mayFailLate = mayFailLate || p.Kind == flow.KindAsync || p.Rerun || p.Compensate != nil || p.Kind == flow.KindSubflow
	}
	first = len(s.placed)
	after = union(after, s.chain(c[len(c)-1].Chain, s.inside(region), before))
	for _, p := range s.placed[first:] {
		p.beside = p.beside || mayFailLate
	}
	return after
}

func (s *survey) dependsOn(step *flow.Step, region string, before []need) []need {
	inner, direct := region, slices.Clone(before)
	for _, ref := range step.DependsOn {
		before = union(before, []need{{task: ref.Name, completion: true, within: region}})
		direct = append(direct, need{task: ref.Name, completion: true, within: region, direct: true})
		if s.places[ref.Name].guarded && inner == region {
			inner = s.inside(region)
		}
	}
	after := s.step(step, inner, direct)
	return union(before, slices.DeleteFunc(slices.Clone(after), func(n need) bool { return n.direct }))
}

func (s *survey) step(step *flow.Step, region string, before []need) []need {
	after := before
	switch step.Kind {
	case flow.StepTask:
		p := s.places[step.Task]
		p.region, s.placed = region, append(s.placed, p)
		p.needs = slices.DeleteFunc(slices.Clone(before), func(n need) bool { return !strings.HasPrefix(region, n.within) })
		return union(before, []need{{task: p.Name, completion: p.Kind != flow.KindAsync}})
	case flow.StepChain:
		return s.chain(step.Chain, region, before)
	case flow.StepParallel:
		for _, c := range step.Parallel {
			after = union(after, s.chain(c, region, before))
		}
	case flow.StepRace:
		for _, c := range step.Parallel {
			first := len(s.placed)
			after = union(after, s.chain(c, s.inside(region), before))
			l := &lane{step, s.placed[first].Name}
			for _, p := range s.placed[first:] {
				p.lanes = append(p.lanes, l)
			}
		}
	case flow.StepDecision:
		for _, branch := range step.Branches {
			after = union(after, s.chain(branch.Chain, s.inside(region), before))
		}
	}
	return after
}

func union(a, b []need) []need {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(n need) bool { return slices.Contains(a, n) }))
}
