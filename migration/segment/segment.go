// Package segment finds which records belong together, through any chain of keys, and cuts the resulting packages
// into parts. It sees only keys, and takes about 30 bytes of memory for each record of the largest source and 4 for
// each other record.
package segment

import (
	"fmt"
	"math"
	"slices"

	"github.com/segno-flow/segno/migration/plan"
)

// Blocks passes on the data of each [KeyBlock] of a source's column, in order.
type Blocks func(s *plan.Source, column Column, use func(data []byte)) error

// Grouping says which package each record is in. Packages are numbered in the order of the keys of the first use
// case's root, so that a target's indexes are written from one end to the other.
type Grouping struct {
	plan   *plan.Plan
	blocks Blocks
	starts []int    // of each source's records, and then the end
	of     []uint32 // a record that comes no later in the same group, and in the end the package
	// Sizes has the number of records in each package.
	Sizes []uint32
}

// Group groups the records of sources that have so many each. Records with the same key are in one package.
func Group(p *plan.Plan, counts []int, blocks Blocks) (*Grouping, error) {
	g := &Grouping{plan: p, blocks: blocks, starts: []int{0}}
	for i, count := range counts {
		g.starts = append(g.starts, g.starts[i]+count)
	}
	total := g.starts[len(counts)]
	if total >= math.MaxInt32 {
		return nil, fmt.Errorf("the sources have %d records, and a migration takes fewer than %d", total, math.MaxInt32)
	}
	g.of = make([]uint32, total)
	for i := range g.of {
		g.of[i] = uint32(i)
	}
	lead, keys := p.UseCases[0].Root, newIndex(slices.Max(counts))
	for i := range p.Sources { // the lead comes last, so that its keys are still there to be sorted
		if err := g.join(p.Sources[(lead.Index+1+i)%len(p.Sources)], keys); err != nil {
			return nil, err
		}
	}
	g.number(g.starts[lead.Index], keys.sorted(counts[lead.Index]))
	return g, g.checkSizes(lead)
}

// join joins the records of a source with all that have or hold their keys.
func (g *Grouping) join(s *plan.Source, keys *index) error {
	start := g.starts[s.Index]
	keys.reset(len(g.Packages(s)))
	if s.Key == nil {
		return nil
	}
	tooLong := false
	err := g.blocks(s, OwnKeys(s), func(data []byte) {
		if tooLong = tooLong || uint64(len(keys.keys)+len(data)) > math.MaxUint32; tooLong {
			return
		}
		for position, key := range Keys(data) {
			if first := keys.add(position, key); first != position {
				g.union(start+first, start+position)
			}
		}
	})
	if tooLong {
		return fmt.Errorf("the keys of %s take more than the 4 GiB that they may", s.Name)
	}
	for i := 0; i < len(s.Backs) && err == nil; i++ {
		from := g.starts[s.Backs[i].From.Index]
		err = g.blocks(s.Backs[i].From, LinkKeys(s.Backs[i]), func(data []byte) {
			for position, key := range Keys(data) {
				if linked, found := keys.find(key); found {
					g.union(from+position, start+linked)
				}
			}
		})
	}
	return err
}

func (g *Grouping) union(a, b int) {
	x, y := g.find(uint32(a)), g.find(uint32(b))
	g.of[max(x, y)] = min(x, y)
}

func (g *Grouping) find(record uint32) uint32 {
	for g.of[record] != record {
		g.of[record] = g.of[g.of[record]]
		record = g.of[record]
	}
	return record
}

// number puts packages in the place of groups. On the way, a top bit marks the entries that have been replaced.
func (g *Grouping) number(leadStart int, leadOrder []uint64) {
	const numbered = 1 << 31
	groups := 0
	for i, earlier := range g.of {
		if g.of[i] = g.of[earlier]; g.of[i] == uint32(i) {
			groups++
		}
	}
	g.Sizes = make([]uint32, 0, groups)
	visit := func(record uint32) {
		if g.of[record] < numbered {
			first := g.of[record]
			if first == record || g.of[first] < numbered {
				g.of[first], g.Sizes = numbered|uint32(len(g.Sizes)), append(g.Sizes, 0)
			}
			g.of[record] = g.of[first]
		}
	}
	for _, entry := range leadOrder {
		visit(uint32(leadStart) + uint32(entry))
	}
	for record := range g.of {
		visit(uint32(record))
	}
	for i := range g.of {
		g.of[i] &^= numbered
		g.Sizes[g.of[i]]++
	}
}

// Packages returns the package of each record of a source.
func (g *Grouping) Packages(s *plan.Source) []uint32 {
	return g.of[g.starts[s.Index]:g.starts[s.Index+1]]
}

// Parts cuts the packages into runs of about so many records, and returns the first package of each, and then the end.
func (g *Grouping) Parts(records int) []uint32 {
	starts, held := []uint32{0}, 0
	for number, size := range g.Sizes {
		if held += int(size); held >= records || number == len(g.Sizes)-1 {
			starts, held = append(starts, uint32(number+1)), 0
		}
	}
	return starts
}
