package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/segno-flow/segno/protocol"
)

// Stacks shows a table of stacks.
func Stacks(stacks []protocol.StackSummary) string {
	rows := table{{"STACK", "STATUS", "RUNNING", "POLICY", "NOTE"}}
	for _, s := range stacks {
		rows.add(s.Name, string(s.Status), fmt.Sprintf("%d of %d", s.Running, s.Size), string(s.Policy), shorten(s.Reason))
	}
	return rows.String()
}

// Stack shows where each member of a stack stands, and whom it waits for.
func Stack(s *protocol.Stack) string {
	rows := table{{"MEMBER", "STATE", "PROVIDES", "NEEDS", "ADDRESS", "DETAIL"}}
	for _, name := range slices.Sorted(maps.Keys(s.Members)) {
		m := s.Members[name]
		var addresses []string
		for _, in := range m.Instances {
			addresses = append(addresses, in.Address)
		}
		state := string(m.State)
		if len(m.Instances) > 1 || m.Replicas > 1 {
			state += fmt.Sprintf(" (%d live)", len(m.Instances))
		}
		rows.add(name, state, shorten(strings.Join(m.Provides, ", ")), shorten(strings.Join(m.Needs, ", ")),
			shorten(joinSet(", ", addresses...)), joinSet("; ", m.Failure, m.Detail))
	}
	return fmt.Sprintf("Stack %s: %s, with %d of %d members running; policy %s%s\n\n%s",
		s.Name, s.Status, s.Running, s.Size, s.Policy, labelled("\n", Line(s.Reason)), rows)
}
