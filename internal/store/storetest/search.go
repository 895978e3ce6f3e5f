package storetest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

func label(r store.Run, pair string) store.Label {
	return store.Label{Run: r.ID, Pair: pair, Flow: r.Flow, Status: r.Status, Started: r.Started}
}

// Filters returns every combination of filters.
func Filters() (filters []store.Filter) {
	for _, flow := range []string{"", "tea"} {
		for _, statuses := range [][]protocol.RunStatus{nil, {protocol.Stuck}, {protocol.Failed}, {protocol.Paused, protocol.Stuck}} {
			for _, labels := range [][]string{nil, {"size=L"}, {"size=L", "to='go'"}, {"size=L", "size=S"}} {
				for _, key := range []string{"", "key7"} {
					f := store.Filter{Flow: flow, Statuses: statuses, Labels: labels, Key: key, Limit: 7}
					within := f
					within.Since, within.Before = 1003, store.Cursor{Started: 1009}
					filters = append(filters, f, within)
				}
			}
		}
	}
	return filters
}

func (s suite) lists() {
	var batch, later store.Batch
	for i := range 60 {
		r := run(protocol.RunID(1+i*37%60), []string{"tea", "beer"}[i%2], fmt.Sprint("key", i/2))
		r.Started, r.Parent = int64(1000+i/4), protocol.RunID(i/2%2*77)
		batch.Created, batch.Labelled = append(batch.Created, r), append(batch.Labelled, label(r, "size=S"), label(r, "size=L"))
		r.Status = []protocol.RunStatus{protocol.Paused, protocol.Completed, protocol.Stuck}[i%3]
		sizes := []store.Label{label(r, "size=L"), label(r, "size=S")}
		if i%5 == 0 {
			slices.Reverse(sizes)
		}
		later.Moved, later.Labelled, later.Unlabelled = append(later.Moved, r), append(later.Labelled, sizes[0]), append(later.Unlabelled, sizes[1])
		if i%7 == 0 {
			later.Labelled = append(later.Labelled, label(r, "to='go'"))
		}
	}
	s.commit(batch)
	s.commit(later)
	all := later.Moved
	slices.SortFunc(all, func(a, b store.Run) int { return cmp.Or(cmp.Compare(b.Started, a.Started), cmp.Compare(b.ID, a.ID)) })
	for _, filter := range append(Filters(),
		store.Filter{NoChildren: true, Limit: 7}, store.Filter{NoChildren: true, Labels: []string{"size=L"}, Limit: 7}, store.Filter{NoChildren: true, Key: "key3", Limit: 7}) {
		var want []store.Summary
		for _, r := range all {
			lacks := func(pair string) bool { return !slices.Contains(later.Labelled, label(r, pair)) }
			if cmp.Or(filter.Flow, r.Flow) == r.Flow && cmp.Or(filter.Key, r.Key) == r.Key && !slices.ContainsFunc(filter.Labels, lacks) &&
				(filter.Statuses == nil || slices.Contains(filter.Statuses, r.Status)) && (!filter.NoChildren || r.Parent == 0 || r.Status == protocol.Stuck) &&
				r.Started >= filter.Since && r.Started < cmp.Or(filter.Before.Started, 9999) {
				want = append(want, r.Summary)
			}
		}
		expect(s, len(want))(s.store.Count(s.Context(), filter))
		for page := range slices.Chunk(want, filter.Limit) {
			expect(s, page)(s.store.List(s.Context(), filter))
			filter.Before = store.Cursor{Started: page[len(page)-1].Started, ID: page[len(page)-1].ID}
		}
		expect[[]store.Summary](s, nil)(s.store.List(s.Context(), filter))
	}
}

func (s suite) erasure() {
	ctx, gone, kept := s.Context(), run(1, "tea", "a"), run(2, "tea", "b")
	both := []protocol.RunID{gone.ID, kept.ID}
	kept.Parent = gone.ID
	for _, r := range []store.Run{gone, kept} {
		s.commit(store.Batch{
			Created: []store.Run{r}, Entries: []store.Entry{{ID: int64(r.ID), Data: []byte("e")}}, Labelled: []store.Label{label(r, "a=b")},
			Parts: []store.Part{{Run: r.ID, Number: 1, Data: []byte("p")}}, Pages: []store.Page{{Run: r.ID, Last: 9, Data: []byte("p")}},
			Mentions: []store.Mention{{Run: r.ID, Ref: "shared"}, {Run: r.ID, Ref: r.Key}},
		})
	}
	s.commit(store.Batch{Advanced: []store.Run{gone}, Mentions: []store.Mention{{Run: gone.ID, Ref: "shared"}}})
	expect(s, []string{"a", "b", "shared"}, inAnyOrder)(s.store.Mentions(ctx, both))

	s.commit(store.Batch{Erased: both[:1], ErasedEntries: []int64{1}, Releases: []store.Release{{Ref: "a", At: 5}}})
	kept.Parts = map[int][]byte{1: []byte("p")}
	expect(s, []store.Run{kept})(s.store.Runs(ctx, both))
	expect(s, []store.Entry{{ID: 2, Data: []byte("e")}})(s.store.Entries(ctx, []int64{1, 2}))
	expect(s, both[1:])(s.store.Children(ctx, gone.ID, 9))
	expect[[]store.Page](s, nil)(s.store.Pages(ctx, gone.ID, 0, 9))
	expect(s, []store.Label{{Run: kept.ID, Pair: "a=b"}})(s.store.Labels(ctx, both))
	expect(s, []string{"b", "shared"}, inAnyOrder)(s.store.Mentions(ctx, both))
	s.commit(store.Batch{Created: []store.Run{gone}})
	expect(s, []store.Run{gone})(s.store.Runs(ctx, both[:1]))
}
