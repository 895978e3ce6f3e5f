package plan

import (
	"iter"
	"slices"
	"strings"

	"github.com/segno-flow/segno/mainframe"
)

// NameOf returns a COBOL name as expressions have it.
func NameOf(name string) string { return strings.ReplaceAll(name, "-", "_") }

// Fields yields all fields below a group, each group before its members.
func Fields(group *mainframe.Field) iter.Seq[*mainframe.Field] {
	return func(yield func(*mainframe.Field) bool) {
		for _, member := range group.Members {
			if !yield(member) {
				return
			}
			for f := range Fields(member) {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// Route leads from a group to a field below it, by positions among members.
type Route []int

// RouteTo returns the way from a group to f.
func RouteTo(group, f *mainframe.Field) (route Route) {
	for ; f != group; f = f.Parent {
		route = append(route, slices.Index(f.Parent.Members, f))
	}
	slices.Reverse(route)
	return route
}

// Follow returns the value at the end of a route that passes through no table.
func (r Route) Follow(v mainframe.Value) mainframe.Value {
	for _, member := range r {
		v = v.Member(member)
	}
	return v
}

// tableAround returns the innermost table that f is or lies in, or nil.
func tableAround(f *mainframe.Field) *mainframe.Field {
	for f != nil && f.Item.Occurs == nil {
		f = f.Parent
	}
	return f
}
