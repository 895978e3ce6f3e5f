package stack

import (
	"maps"
	"slices"

	"github.com/segno-flow/segno/protocol"
)

// Graph is who needs whom in a definition.
type Graph struct {
	Names     []string // sorted
	Members   map[string]protocol.MemberSpec
	Providers map[string][]string // of each service
}

// Group is one member, or all that need each other.
type Group struct {
	Members []string
	Cycle   bool
	Level   int // higher than that of each group which it needs
}

// NewGraph returns the graph of a definition.
func NewGraph(spec protocol.StackSpec) *Graph {
	g := &Graph{Names: slices.Sorted(maps.Keys(spec.Members)), Members: spec.Members, Providers: map[string][]string{}}
	for _, name := range g.Names {
		for _, service := range sortedSet(spec.Members[name].Provides) {
			g.Providers[service] = append(g.Providers[service], name)
		}
	}
	return g
}

// vertex is a member or a service. With both in the graph, many providers and many consumers of one service make
// a sum of edges and not a product.
type vertex struct {
	name      string
	isService bool
}

func (g *Graph) edges(from vertex) (to []vertex) {
	names := g.Members[from.name].Needs
	if from.isService {
		names = g.Providers[from.name]
	}
	for _, name := range names {
		to = append(to, vertex{name, !from.isService})
	}
	return to
}

// Groups returns the strongly connected components, by Tarjan's method. Providers come before their consumers.
func (g *Graph) Groups() (groups []Group) {
	var path []vertex
	index, placed, above := map[vertex]int{}, map[vertex]bool{}, map[vertex]int{}
	var visit func(vertex) int
	visit = func(v vertex) (lowest int) {
		lowest, depth := len(index), len(path)
		index[v], path = lowest, append(path, v)
		for _, next := range g.edges(v) {
			if at, seen := index[next]; !seen {
				lowest = min(lowest, visit(next))
			} else if !placed[next] {
				lowest = min(lowest, at)
			}
		}
		if lowest < index[v] {
			return lowest
		}
		group := Group{Cycle: len(path) > depth+1}
		for _, part := range path[depth:] {
			for _, next := range g.edges(part) {
				group.Level = max(group.Level, above[next])
			}
			if !part.isService {
				group.Members = append(group.Members, part.name)
			}
		}
		for _, part := range path[depth:] {
			placed[part], above[part] = true, group.Level+min(len(group.Members), 1)
		}
		if path = path[:depth]; len(group.Members) > 0 {
			slices.Sort(group.Members)
			groups = append(groups, group)
		}
		return lowest
	}
	for _, name := range g.Names {
		if !placed[vertex{name: name}] {
			visit(vertex{name: name})
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return a.Level - b.Level })
	return groups
}

// cycleThrough returns the members on a shortest way from one, which is in a cycle, back to itself.
func (g *Graph) cycleThrough(name string) []string {
	start, cameFrom := vertex{name: name}, map[vertex]vertex{}
	for queue := []vertex{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g.edges(queue[0]) {
			if _, seen := cameFrom[next]; !seen {
				cameFrom[next], queue = queue[0], append(queue, next)
			}
		}
	}
	cycle := []string{name}
	for at := cameFrom[cameFrom[start]]; at != start; at = cameFrom[cameFrom[at]] {
		cycle = append(cycle, at.name)
	}
	cycle = append(cycle, name)
	slices.Reverse(cycle)
	return cycle
}
