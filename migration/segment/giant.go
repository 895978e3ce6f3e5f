package segment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/segno-flow/segno/migration/plan"
)

// Unless the plan sets a limit, a package is suspect if it has more records than mostRecords, or more than mostRoots
// and a fifth of all root records.
const (
	mostRecords = 100_000
	mostRoots   = 50
	keysTallied = 1 << 20 // a key that many records hold is among the first million
)

// GiantError says that one package has swallowed much of the data, and what joined it.
type GiantError struct {
	Records, Total int
	// Link names the link, or the source's own key, of which one Key is Held by the most records.
	Link, Key string
	Held      int
	At        plan.Position
}

func (e *GiantError) Error() string {
	cause := fmt.Sprintf("%d of them have the key %q in %s. If that stands for none, list it under the link's blank; if it names "+
		"reference data, make that a lookup", e.Held, e.Key, e.Link)
	if e.Key == "" {
		cause = fmt.Sprintf("no single key is to blame, but %s chains %d of them together. Drop the link if it need not bind", e.Link, e.Held)
	}
	return fmt.Sprintf("%s: one package has %d of the %d records: %s; or allow it with largestPackage: %d", e.At, e.Records, e.Total, cause, e.Records)
}

func (g *Grouping) checkSizes(lead *plan.Source) error {
	if len(g.Sizes) == 0 {
		return nil
	}
	size := slices.Max(g.Sizes)
	giant, roots := uint32(slices.Index(g.Sizes, size)), 0
	for _, number := range g.Packages(lead) {
		if number == giant {
			roots++
		}
	}
	swallows := g.plan.LargestPackage == 0 && roots > mostRoots && roots > len(g.Packages(lead))/5
	if !swallows && int(size) <= cmp.Or(g.plan.LargestPackage, mostRecords) {
		return nil
	}
	return g.blame(giant)
}

// blame prefers the key that the most records hold, if that explains much. Else it names the link that the most hold,
// preferring one that a source has to itself, which can make a chain.
func (g *Grouping) blame(giant uint32) error {
	hub := GiantError{Records: int(g.Sizes[giant]), Total: len(g.of)}
	chain, longest := hub, 0
	for _, s := range g.plan.Sources {
		for _, column := range ColumnsOf(s) {
			name, at, weight := s.Name+"."+column.Key.String(), s.At, 0
			if i := slices.IndexFunc(s.Links, func(l *plan.Link) bool { return l.Key == column.Key }); i >= 0 {
				name, at, weight = s.Links[i].String(), s.Links[i].At, 1
				if s.Links[i].To == s {
					weight = 100
				}
			}
			key, most, all, err := g.tally(s, column, giant)
			if err != nil {
				return err
			}
			if most > hub.Held {
				hub.Link, hub.Key, hub.Held, hub.At = name, column.Key.Format([]byte(key)), most, at
			}
			if all*weight > longest {
				chain.Link, chain.Held, chain.At, longest = name, all, at, all*weight
			}
		}
	}
	if hub.Held*100 < hub.Records || hub.Held <= 2 {
		return &chain
	}
	return &hub
}

// tally finds the most common key of a column within one package.
func (g *Grouping) tally(s *plan.Source, column Column, within uint32) (common string, most, all int, err error) {
	counts, packages := map[string]int{}, g.Packages(s)
	err = g.blocks(s, column, func(data []byte) {
		for position, key := range Keys(data) {
			if packages[position] != within {
				continue
			}
			all++
			if n := counts[string(key)]; n > 0 || len(counts) < keysTallied {
				if counts[string(key)] = n + 1; n >= most {
					common, most = string(key), n+1
				}
			}
		}
	})
	return common, most, all, err
}
