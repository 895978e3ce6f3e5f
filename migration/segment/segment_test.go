package segment_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/segment"
)

// Keys share long beginnings, so that only their ends tell them apart. The empty one is blank.
var keys = rapid.StringMatching(`(|(same-start-)?[a-c]{1,3})`)

func TestPackagesAreTheConnectedRecordsInTheOrderOfTheRootsKeys(t *testing.T) {
	child, root := &plan.Source{Index: 0, Key: &plan.Key{}}, &plan.Source{Index: 1, Key: &plan.Key{}}
	p := &plan.Plan{Sources: []*plan.Source{child, root}, UseCases: []*plan.UseCase{{Root: root}}, LargestPackage: 1000}
	for i, ends := range [][2]*plan.Source{{child, root}, {root, root}, {root, child}} {
		link := &plan.Link{Index: i, From: ends[0], To: ends[1], Key: &plan.Key{}}
		link.From.Links, link.To.Backs = append(link.From.Links, link), append(link.To.Backs, link)
	}
	rapid.Check(t, func(t *rapid.T) {
		counts := []int{rapid.IntRange(0, 30).Draw(t, "children"), rapid.IntRange(0, 30).Draw(t, "roots")}
		held := map[int][]string{}
		for _, s := range p.Sources {
			for _, column := range segment.ColumnsOf(s) {
				held[column.ID] = rapid.SliceOfN(keys, counts[s.Index], counts[s.Index]).Draw(t, "keys")
			}
		}
		g, err := segment.Group(p, counts, func(_ *plan.Source, column segment.Column, use func([]byte)) error {
			var block segment.KeyBlock
			for position, key := range held[column.ID] {
				if key != "" {
					block.Add(position, []byte(key))
				}
				if position%7 == 0 {
					use(block.Data)
					block.Reset()
				}
			}
			use(block.Data)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		got, want := slices.Concat(g.Packages(child), g.Packages(root)), plainPackages(p, counts, held)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// plainPackages compares every record with every other, and repaints a whole group at each match.
func plainPackages(p *plan.Plan, counts []int, held map[int][]string) []uint32 {
	starts, colour := []int{0, counts[0]}, make([]int, counts[0]+counts[1])
	for i := range colour {
		colour[i] = i
	}
	join := func(from *plan.Source, column segment.Column, to *plan.Source) {
		for i, key := range held[column.ID] {
			for j, other := range held[segment.OwnKeys(to).ID] {
				old, fresh := colour[starts[from.Index]+i], colour[starts[to.Index]+j]
				for k := range colour {
					if key != "" && key == other && colour[k] == old {
						colour[k] = fresh
					}
				}
			}
		}
	}
	var order []int
	for _, s := range p.Sources {
		join(s, segment.OwnKeys(s), s)
		for _, l := range s.Links {
			join(s, segment.LinkKeys(l), l.To)
		}
	}
	rootKeys := held[segment.OwnKeys(p.Sources[1]).ID]
	for _, key := range slices.Sorted(slices.Values(rootKeys)) {
		for i := range rootKeys {
			if rootKeys[i] == key && !slices.Contains(order, colour[starts[1]+i]) {
				order = append(order, colour[starts[1]+i])
			}
		}
	}
	packages := make([]uint32, len(colour))
	for i, c := range colour {
		if !slices.Contains(order, c) {
			order = append(order, c)
		}
		packages[i] = uint32(slices.Index(order, c))
	}
	return packages
}
