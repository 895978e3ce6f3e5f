package rules

import (
	"context"
	"fmt"
	"slices"

	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/target"
)

// Bind checks the mappers against a target's tables, and has values fitted to their columns from then on.
func (r *Rules) Bind(ctx context.Context, to target.Target) error {
	var problems plan.Problems
	for i, written := range r.Tables {
		actual, err := to.Describe(ctx, written.Name)
		if err != nil {
			return fmt.Errorf("reading the target's table %s: %w", written.Name, err)
		}
		mappers := slices.DeleteFunc(slices.Clone(r.mappers), func(m *mapper) bool { return m.table != i })
		if actual == nil {
			problems.Add(mappers[0].At, "the target has no table %s", written.Name)
			continue
		}
		written.Schemaless, written.Key, written.References = actual.Schemaless, actual.Key, actual.References
		if actual.Schemaless && actual.Key == nil {
			written.Key = []string{written.Columns[0].Name} // for newId to count on from
		}
		for i := 0; i < len(mappers) && !actual.Schemaless; i++ {
			mappers[i].bind(written, actual, &problems)
		}
	}
	return problems.Err()
}

func (m *mapper) bind(written, actual *target.Table, problems *plan.Problems) {
	var names []string
	for _, c := range actual.Columns {
		names = append(names, c.Name)
	}
	set := make([]bool, len(actual.Columns))
	for _, c := range m.columns {
		if i := actual.Position(c.name); i < 0 {
			problems.Add(c.At, "the target's table %s has no column %s%s", actual.Name, c.name, plan.Suggest(c.name, names))
		} else {
			written.Columns[c.position], set[i] = actual.Columns[i], true
		}
	}
	for i, c := range actual.Columns {
		switch {
		case set[i]:
		case c.Required && !c.Filled:
			problems.Add(m.At, "%s.%s can't be null, and the mapper %s doesn't set it", actual.Name, c.Name, m.Name)
		case c.Filled && written.Position(c.Name) >= 0:
			problems.Add(m.At, "another mapper sets %s.%s, so %s would write null in place of its default: set it here too", actual.Name, c.Name, m.Name)
		}
	}
}
