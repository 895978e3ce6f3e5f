package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// listAll follows a list through its pages, and calls between after each.
func (a *api) listAll(query string, between func()) (runs []protocol.RunSummary) {
	a.t.Helper()
	for after := ""; ; between() {
		page := a.list(query + "&after=" + url.QueryEscape(after))
		runs = append(runs, page.Runs...)
		if after = page.Next; after == "" {
			return runs
		}
	}
}

func TestListsFilterAndPage(t *testing.T) { onEachStore(t, listsFilterAndPage) }

func listsFilterAndPage(t *testing.T) {
	s := startSystem(t)
	for _, flow := range []string{"red", "blue", "late"} {
		s.deploy("flow " + flow + "\ncustomer ask\nask")
	}
	var all []protocol.RunSummary
	for i := range 40 {
		r := s.startWith(fmt.Sprintf(`{"flow": %q, "key": "key %d"}`, []string{"red", "blue"}[i%2], i/2))
		if i%3 == 0 {
			r.answer("ask", `{}`)
		}
		all = append(all, r.RunSummary)
	}
	middle := all[20].Started
	at := url.QueryEscape(middle.Format(time.RFC3339Nano))

	type summary = protocol.RunSummary
	expect := func(query string, got []summary, matches func(summary) bool) {
		t.Helper()
		want := slices.DeleteFunc(slices.Clone(all), func(r summary) bool { return !matches(r) })
		if len(want) == 0 || !slices.Equal(sortedIDs(got), sortedIDs(want)) {
			t.Errorf("%q lists %v, want %v", query, sortedIDs(got), sortedIDs(want))
		}
		if !slices.IsSortedFunc(got, func(a, b summary) int { return b.Started.Compare(a.Started) }) {
			t.Errorf("%q doesn't list the newest first: %v", query, got)
		}
	}
	for query, matches := range map[string]func(summary) bool{
		"":                        func(summary) bool { return true },
		"flow=red":                func(r summary) bool { return r.Flow == "red" },
		"status=completed":        func(r summary) bool { return r.Status == protocol.Completed },
		"flow=red&status=running": func(r summary) bool { return r.Flow == "red" && r.Status == protocol.Running },
		"key=key+7":               func(r summary) bool { return r.Key == "key 7" },
		"flow=blue&key=key+7":     func(r summary) bool { return r.Flow == "blue" && r.Key == "key 7" },
		"since=" + at:             func(r summary) bool { return !r.Started.Before(middle) },
		"until=" + at:             func(r summary) bool { return r.Started.Before(middle) },
	} {
		expect(query, s.listAll(query+"&limit=7", func() {}), matches)
	}
	if page := s.list("limit=7"); len(page.Runs) != 7 {
		t.Errorf("a page of 7 has %d runs", len(page.Runs))
	}
	expect("with starts between the pages", s.listAll("limit=7", func() { s.start("late") }), func(summary) bool { return true })
}

func sortedIDs(runs []protocol.RunSummary) (ids []protocol.RunID) {
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	slices.Sort(ids)
	return ids
}

func TestHistoryPages(t *testing.T) { onEachStore(t, historyPages) }

func historyPages(t *testing.T) {
	s := startSystem(t)
	s.deploy(orderFlow)
	r := s.start("order")
	r.answer("choose", `{"size": "SMALL", "count": 1}`)
	s.report(s.claim("pack"), `{}`)
	r.answer("confirm", `{}`)

	var paged []protocol.Event
	for after, more := 0, true; more; more = after != 0 {
		page := accepted[protocol.History](t, s.get(r.path(fmt.Sprintf("/history?limit=2&after=%d", after))))
		if len(page.Events) > 2 {
			t.Fatalf("a page of 2 has %d events", len(page.Events))
		}
		paged, after = append(paged, page.Events...), page.Next
	}
	same := func(a, b protocol.Event) bool { return a.Seq == b.Seq && a.Type == b.Type }
	if whole := r.history(); !slices.EqualFunc(paged, whole, same) || whole[len(whole)-1].Type != protocol.EventRunCompleted {
		t.Errorf("the pages hold %v, and the whole history %v", paged, whole)
	}
}
