package copybook

import (
	"fmt"
	"slices"
	"strings"
)

// Find returns the one item with this name. Groups qualify it, as in CUSTOMER.NAME or NAME OF CUSTOMER.
// Case doesn't matter, and an underscore matches a hyphen. If several items have the name and near is
// not nil, the one closest to near is taken.
func (c *Copybook) Find(name string, near *Item) (*Item, error) {
	path := splitName(name)
	for ; near != nil; near = near.Parent {
		if found := named(path, near); len(found) == 1 {
			return found[0], nil
		}
	}
	switch found := named(path, c.Records...); len(found) {
	case 0:
		return nil, fmt.Errorf("the copybook has no item named %s", name)
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("%s could be %s (line %d) or %s (line %d): name its group too",
			name, found[0].Path(), found[0].Pos.Line, found[1].Path(), found[1].Pos.Line)
	}
}

func splitName(name string) []string {
	words := strings.Fields(name)
	if len(words) < 2 {
		return strings.Split(strings.TrimSpace(name), ".")
	}
	var path []string
	for i := 0; i < len(words); i += 2 {
		path = append(path, words[i])
	}
	slices.Reverse(path)
	return path
}

// named prefers the items whose groups are exactly those of path.
func named(path []string, roots ...*Item) []*Item {
	var found, exact []*Item
	for _, root := range roots {
		for it := range root.All() {
			if !it.qualifiedBy(path) {
				continue
			}
			found = append(found, it)
			if len(path) > 1 && SameName(it.Path(), strings.Join(path, ".")) {
				exact = append(exact, it)
			}
		}
	}
	if len(exact) == 1 {
		return exact
	}
	return found
}

func (it *Item) qualifiedBy(path []string) bool {
	if it.Name == "" || !SameName(it.Name, path[len(path)-1]) {
		return false
	}
	for ; it != nil && len(path) > 0; it = it.Parent {
		if SameName(it.Name, path[len(path)-1]) {
			path = path[:len(path)-1]
		}
	}
	return len(path) == 0
}

// SameName compares names without regard to case, taking an underscore for a hyphen.
func SameName(a, b string) bool {
	return len(a) == len(b) && strings.EqualFold(strings.ReplaceAll(a, "_", "-"), strings.ReplaceAll(b, "_", "-"))
}
