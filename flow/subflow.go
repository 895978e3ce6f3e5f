package flow

import (
	"cmp"
	"errors"
	"slices"
)

// ChildFlow names the flow that a subflow task runs.
func (t *Task) ChildFlow() string { return cmp.Or(t.Flow, t.Name) }

// MissingSubflows lists the subflow tasks whose flow is none of the known ones, which are those of the given place.
// That is no fault of the flow itself, as the other may be deployed later.
func (f *Flow) MissingSubflows(known []string, place string) Problems {
	r := report{flow: f}
	for i := range f.Tasks {
		if t := &f.Tasks[i]; t.Kind == KindSubflow && !slices.Contains(known, t.ChildFlow()) {
			hint := r.suggest(t.ChildFlow(), slices.Values(known), "deploy it before a run comes to "+t.Name+", which otherwise fails with NO_FLOW")
			r.add(t.place("flow"), hint, "%s runs the flow %s, which is not %s", t.Name, t.ChildFlow(), place)
		}
	}
	problems, _ := errors.AsType[Problems](r.err())
	return problems
}
