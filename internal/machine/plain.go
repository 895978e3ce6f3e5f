package machine

import "github.com/segno-flow/segno/flow"

// A part of a long list is plain if all its items are done and nothing more is to happen to them. A view shows none of
// them and only counts them, so a run that is read to be shown can do without such parts.

// FirstItemPart is the lowest number that a part with items can have.
const FirstItemPart = int(flow.FirstItem) / PartSize

// standInOpened is the start of the run, at which no real item opens.
const standInOpened Seq = 1

// plainPage stands in for each plain part that was not read. Only runs that take no commands have it.
var plainPage = func() (page [PartSize]node) {
	for i := range page {
		page[i] = node{status: done, opened: standInOpened}
	}
	return page
}()

// IsPlain reports whether a part is plain.
func (r *Run) IsPlain(part int) bool {
	page := r.pages[part]
	for i := 0; page != nil && i < PartSize; i++ {
		if s := &page[i]; s.status != done || s.stage != idle || s.is(again|owed|frozen|cleared|unjudged) {
			return false
		}
	}
	return page != nil
}

// FirstUnshown returns, for a part with items, the first part of its list that a view of a short list doesn't reach.
func FirstUnshown(part int) int {
	return part - flow.NodeID(part*PartSize).Index()/PartSize + shortList/PartSize + 1
}

func (r *Run) standIn(plain []int) {
	if len(plain) > 0 {
		r.pages = make(map[int]*[PartSize]node, len(plain))
	}
	for _, part := range plain {
		r.pages[part] = &plainPage
	}
}
