package console_test

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

// target returns the address that a dialog's form goes to.
func target(t *testing.T, body string) string {
	t.Helper()
	found := regexp.MustCompile(`class="card dialog" method="post" action="([^"]+)"`).FindStringSubmatch(body)
	if found == nil {
		t.Fatalf("there is no form in\n%s", body)
	}
	return html.UnescapeString(found[1])
}

func (f fixture) expectStatus(id protocol.RunID, status protocol.RunStatus) {
	f.t.Helper()
	if got := f.run(id).Status; got != status {
		f.t.Fatalf("run %s is %s, not %s", id, got, status)
	}
}

func TestAnOperatorPausesOverridesAndSkips(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "flow f\nworker a\nworker b\nsignal c\na.next(b).next(c)")
	id, none := f.Begin("f", ""), url.Values{}
	page := runPath(id)
	f.expect(page, nil, 200, "/do/pause", "!/do/continue", "!/do/override", "!/do/erase", "!/link")
	f.expect(page+"/do/pause", none, 303)
	f.expect(page, nil, 200, "an operator to continue", "/do/continue", "!/do/pause")
	f.expect(page+"/do/continue", none, 303)

	f.expect(linked(t, f.expect(page+"?task=a", nil, 200), "Complete a"), url.Values{"output": {"0.10"}}, 303)
	f.work("b", "", &protocol.Failure{Code: "GONE", Final: true})
	f.expect(linked(t, f.expect(page, nil, 200, "Where it stopped", "Complete b"), "Skip b"), none, 303)
	f.expect(linked(t, f.expect(page+"?task=c", nil, 200, "!Complete c"), "Send c"), url.Values{"output": {"7"}}, 303)
	if run := f.Ends(id, protocol.Completed); string(run.Tasks["a"].Output) != "0.10" || string(run.Output) != "7" {
		t.Errorf("the run has the output %s, and the tasks %+v", run.Output, run.Tasks)
	}

	erase, operator := linked(t, f.expect(page, nil, 200), "Erase"), f.token(protocol.RoleOperator)
	f.expectAs(operator, page, nil, 200, "!Erase")
	f.expectAs(operator, erase, none, 403)
	f.expect(erase, none, 303)
	f.expect(page, nil, 404)
}

func TestABulkChangeTouchesOnlyTheRunsThatWereCounted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, orderFlow)
	start := func(labels ...string) protocol.RunID {
		return testenv.Must(f.Service().Start(t.Context(), protocol.StartRequest{Flow: "order", Labels: testenv.Must(protocol.ParseLabels(labels...))})).ID
	}
	first, other, second := start("tier=gold", "city=New York, NY"), start("tier=gold"), start("tier=gold", "city=New York, NY")
	f.expect("/console/runs", nil, 200, "!Cancel all")
	f.expect("/console/runs?labels=gold", nil, 422, "has no value")
	list := "/console/runs?since=1h&labels=" + url.QueryEscape("city=New York, NY, tier=gold")
	f.expectAs(f.token(protocol.RoleViewer), list, nil, 200, runPath(first), "!Cancel all")
	confirmation := f.expect(linked(t, f.expect(list, nil, 200, "!Retry all"), "Cancel all"), nil, 200, "Cancel 2 runs")
	f.expectStatus(first, protocol.Running)
	later := start("tier=gold", "city=New York, NY")
	f.expect(target(t, confirmation), url.Values{}, 200, "2 runs cancelled", "!Go on")
	for id, status := range map[protocol.RunID]protocol.RunStatus{first: protocol.Cancelled, second: protocol.Cancelled, other: protocol.Running, later: protocol.Running} {
		f.expectStatus(id, status)
	}
}

func TestALabelLeadsToItsRunsWhateverItsValue(t *testing.T) {
	t.Parallel()
	f := newFixture(t, orderFlow)
	for _, value := range []string{"plain", "New York, NY", `1, b=2`, `"quoted"`, " spaced ", `a\\b&c`} {
		run := testenv.Must(f.Service().Start(t.Context(), protocol.StartRequest{Flow: "order", Labels: protocol.Labels{"mark": value}}))
		if found := f.expect(linked(t, f.expect(runPath(run.ID), nil, 200), "mark="), nil, 200, runPath(run.ID)); strings.Count(found, `<tr id="run-`) != 1 {
			t.Errorf("the label %q leads to other runs too", value)
		}
	}
}

func TestParentsChildrenAndItemsAreLinked(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "flow box\ncustomer pack\npack", "flow batch\nworker weigh(each = `input`)\nsubflow send(flow = box)\nweigh.next(send)")
	parent := f.Begin("batch", "["+strings.Repeat(`"parcel",`, 249)+`"the last"]`)
	f.expect(runPath(parent), nil, 200, "0 of 250", "more, under Tasks")
	for range 250 {
		f.work("weigh", `"light"`, nil)
	}
	items := f.expect(linked(t, f.expect(runPath(parent)+"?tab=tasks", nil, 200), "250 of 250 items"), nil, 200, "weigh[99]<", "!weigh[100]<")
	items = f.expect(linked(t, f.expect(linked(t, items, "Later"), nil, 200), "Later"), nil, 200, "!Later")
	f.expect(linked(t, items, "weigh[249]"), nil, 200, "the last", "light", "weigh-1")
	f.expect(runPath(parent)+"?task=weigh[250]", nil, 404)
	child := f.expect(linked(t, f.expect(runPath(parent), nil, 200), "See child run"), nil, 200, "waits for the customer")
	f.expect(linked(t, child, "Run "+parent.String()+", at send"), nil, 200, "subflow")
}

func TestARunLeadsToAStuckChildAtAnyDepth(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "flow top\nsubflow middle\nmiddle", "flow middle\nsubflow leaf\nleaf",
		"flow leaf\nworker charge(compensate = refund)\nworker refund\ncharge.next(abort(no))")
	top := runPath(f.Begin("top", ""))
	f.work("charge", "1", nil)
	f.expect(top, nil, 200, "!waits for an operator")
	f.work("refund", "", &protocol.Failure{Code: "CLOSED", Final: true})
	f.expect(linked(t, f.expect(top, nil, 200, "is stuck, and waits for an operator"), "Child run"), nil, 200, "Why it is stuck", "Retry")
}

func TestAFailedRunSaysThatItsFlowHasANewerVersion(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "flow pay\nworker charge\ncharge")
	page := runPath(f.Begin("pay", ""))
	f.work("charge", "", &protocol.Failure{Code: "CLOSED", Final: true})
	f.expect(page, nil, 200, "Failed", "!segno upgrade")
	testenv.Must(f.Service().Deploy(t.Context(), protocol.DeployRequest{Source: "flow pay\nworker charge(retries = 9)\ncharge"}))
	f.expect(page, nil, 200, "keeps version 1", "segno upgrade pay")
}

func TestTheCustomersLinkOpensTheirPage(t *testing.T) {
	t.Parallel()
	f := newFixture(t, orderFlow)
	made := f.expect(runPath(f.paid(""))+"/link", url.Values{}, 200)
	page, revoke := regexp.MustCompile(`/my/[\w-]+`).FindString(made), linked(t, made, "Revoke all links")
	f.expect(revoke, nil, 200, "will work any more")
	f.expectAs("", page, nil, 200, "Where shall it go?", "!tok_4242")
	f.expect(revoke, url.Values{}, 303)
	f.expectAs("", page, nil, 410, "withdrawn")
}

func TestASchedulesFormKeepsAllItsSettings(t *testing.T) {
	t.Parallel()
	f, want := newFixture(t, orderFlow), protocol.ScheduleSpec{
		Name: "nightly", Flow: "order", Cron: "30 6 * * MON-FRI", TimeZone: "Europe/Rome", Overlap: protocol.OverlapWait, Missed: protocol.MissedAll,
		Input: protocol.JSON(`{"total":0.10,"card":"<script>"}`), TimeField: "at", Labels: protocol.Labels{"a": "1, b=2", "c": "3"}, Priority: -4, Notify: "done",
	}
	testenv.Must(f.Scheduler().SetSchedule(t.Context(), want))
	b := f.browser()
	b.Open(f.URL + "/console/schedules")
	b.Press("New schedule")
	b.Fill("Name", "nightly")
	b.Fill("When", "at dawn")
	b.Press("Save")
	b.Sees("Another schedule has this name")
	b.Fill("Name", "hourly")
	b.Press("Save")
	b.Sees("at dawn")
	b.Review("schedule-form")
	b.Fill("When", "@hourly")
	b.Press("Save")
	b.Press("Pause")
	b.Press("Schedules")
	b.Sees("paused")
	b.Review("schedules")

	b.Press("nightly")
	b.Press("Edit")
	b.Fill("When", "@daily")
	b.Press("Save")
	if want.Cron = "@daily"; !cmp.Equal(testenv.Must(f.Scheduler().Schedule(t.Context(), "nightly")).ScheduleSpec, want) {
		t.Error(cmp.Diff(testenv.Must(f.Scheduler().Schedule(t.Context(), "nightly")).ScheduleSpec, want))
	}
	b.Press("Run now")
	b.Sees("running", "<script>")
	b.Review("schedule")
	b.Press("Delete")
	b.Press("Delete")
	b.Sees("hourly")
	b.Lacks("nightly")
}
