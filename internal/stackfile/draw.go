package stackfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/segno-flow/segno/internal/coordinator/stack"
	"github.com/segno-flow/segno/protocol"
)

// Text draws the graph with providers above their consumers, and a bracket around each cycle.
func (f *File) Text() string {
	g := stack.NewGraph(f.Spec)
	var padded, text strings.Builder
	columns := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	cycles := false
	for _, group := range g.Groups() {
		cycles = cycles || group.Cycle
		for i, name := range group.Members {
			fmt.Fprintf(columns, "%s %s\t%s\t%s\n", bracket(group, i), name, f.traits(name), arrows(g, name))
		}
	}
	columns.Flush()
	fmt.Fprintf(&text, "Stack %s, policy %s. An arrow points to what a member needs.\n\n", f.Name, cmp.Or(f.Spec.Policy, protocol.PolicyAllOrNothing))
	for line := range strings.Lines(padded.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	if cycles {
		text.WriteString("\nThe members in a bracket need each other, and come up together.\n")
	}
	return text.String()
}

func bracket(group stack.Group, i int) string {
	switch {
	case !group.Cycle:
		return " "
	case len(group.Members) == 1:
		return "["
	case i == 0:
		return "┌"
	case i == len(group.Members)-1:
		return "└"
	}
	return "│"
}

func (f *File) traits(name string) string {
	var traits []string
	m, ready := f.Spec.Members[name], f.Programs[name].Ready
	if ready != nil && ready.After != "" {
		traits = append(traits, "ready after "+string(ready.After))
	} else if ready != nil {
		traits = append(traits, "ready by "+ready.Kinds()[0])
	}
	if m.Replicas > 1 {
		traits = append(traits, fmt.Sprintf("%d replicas", m.Replicas))
	}
	if m.Optional {
		traits = append(traits, "optional")
	}
	return strings.Join(traits, ", ")
}

func arrows(g *stack.Graph, name string) string {
	var targets []string
	for _, service := range g.Members[name].Needs {
		if providers := g.Providers[service]; slices.Equal(providers, []string{service}) {
			targets = append(targets, service)
		} else {
			targets = append(targets, fmt.Sprintf("%s (%s)", cmp.Or(strings.Join(providers, " or "), "nobody yet"), service))
		}
	}
	if len(targets) == 0 {
		return ""
	}
	return "──> " + strings.Join(targets, ", ")
}

// Mermaid draws the graph as a Mermaid flowchart. Names have nothing that would need an escape.
func (f *File) Mermaid() string {
	g := stack.NewGraph(f.Spec)
	var text strings.Builder
	text.WriteString("flowchart LR\n")
	for i, name := range g.Names {
		label := name
		if traits := f.traits(name); traits != "" {
			label += "<br>" + traits
		}
		fmt.Fprintf(&text, "  m%d[\"%s\"]\n", i, label)
	}
	for i, name := range g.Names {
		for _, service := range g.Members[name].Needs {
			for _, provider := range g.Providers[service] {
				to, _ := slices.BinarySearch(g.Names, provider)
				fmt.Fprintf(&text, "  m%d -->|\"%s\"| m%d\n", i, service, to)
			}
		}
	}
	return text.String()
}
