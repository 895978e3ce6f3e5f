package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/browsertest"
	"github.com/segno-flow/segno/protocol"
)

func TestACustomerOrdersACoffeeInABrowser(t *testing.T) { onEachStore(t, orderInBrowser) }

func orderInBrowser(t *testing.T) {
	b := browsertest.Start(t)
	cafe := openCafe(t)
	r := cafe.start("coffee")
	link := cafe.urls[0] + "/my/" + r.link(`{}`).Token // which needn't be the run's node
	b.Open(link)
	b.Sees("Come in", "Step 1 of 8")
	b.Press("Continue")
	b.Toggle("Coffee with milk")
	b.Review("coffee-order")
	b.Press("Continue")
	b.Fill("Spoons", "2")
	b.Press("Continue")
	b.Sees("Pay at the till", "3.50")
	b.Press("Continue")
	b.Toggle("Yes")
	b.Press("Continue")
	b.Sees("Collect your coffee")
	b.Review("coffee-collect")

	address := b.URL()
	b.Open(cafe.urls[0] + "/healthz") // the customer leaves
	events := len(r.history())
	b.Open(address)
	b.Sees("Welcome back")
	b.Review("coffee-back")
	if now := len(r.history()); now != events {
		t.Errorf("looking at the page added %d events", now-events)
	}
	b.Press("Continue")
	b.Sees("Collect your coffee")
	r.expectSaid("boilMilk", "boiled the milk", "reheated the milk")

	b.Press("Change: How many spoons of sugar")
	b.Sees("Refunding your payment", "Pay at the till")
	b.Lacks("club")
	if old := b.Value("Spoons"); old != "2" {
		t.Errorf("the old answer is filled in as %q", old)
	}
	b.Review("coffee-change")
	b.Fill("Spoons", "1")
	b.Press("Change my answer")
	for _, step := range []string{"Pay at the till", "Collect your coffee", "Enjoy it", "Goodbye"} {
		b.Await(fmt.Sprintf("document.querySelector('h1').textContent === %q", step))
		b.Press("Continue")
	}
	b.Sees("That's everything", "Come again")
	b.Review("coffee-end")
	r.awaitEnd(protocol.Completed)
	r.expectSaid("addSugar", "added 2 spoons of sugar", "added 1 spoon of sugar")
	r.expectSaid("refundPayment", "refunded 3.50")
	for _, n := range cafe.nodes {
		if strings.Contains(n.output.String(), "link_") {
			t.Errorf("a server's log has the link: %s", n.output.String())
		}
	}
}

func (r *run) link(body string) *protocol.Link {
	r.t.Helper()
	return accepted[protocol.Link](r.t, r.try("/link", body))
}

// bearer sends requests with another token than the admin's.
type bearer struct {
	*api
	token string
}

func (b bearer) get(path string) response {
	b.t.Helper()
	return b.do(request{method: "GET", url: path, token: b.token})
}

func (b bearer) post(path, body string) response {
	b.t.Helper()
	return b.do(request{method: "POST", url: path, body: body, token: b.token})
}

// All that the customer must not learn has "secret" in it.
const discreetFlow = `flow loan
customer apply(form = {amount: number, payslip: file?})
worker   secretScore(queue = "risk", onResume = rerun, progress = "Checking")
customer secretReview(role = "secretRole", title = "secret title", input = ` + "`apply`" + `)
customer sign(input = ` + "`{contract: secretScore.contract}`" + `)
apply.next(secretScore).next(secretReview).next(sign).next(abort("secret reason"))
configureResetTasks(fromTask = sign, toTask = [apply, secretReview])`

func TestALinkShowsOnlyTheCustomersOwn(t *testing.T) { onEachStore(t, useLink) }

func useLink(t *testing.T) {
	s := startSystem(t, "--data", t.TempDir())
	s.deploy(discreetFlow)
	r, other := s.startWith(`{"flow": "loan", "key": "secret key", "input": "secret input"}`), s.start("loan")
	customer := bearer{s.api, r.link(`{"validFor": "1h"}`).Token}
	discreetly := func(answer response) response {
		t.Helper()
		if strings.Contains(strings.ToLower(string(answer.body)), "secret") {
			t.Errorf("the customer is told %s", answer.body)
		}
		return answer
	}
	act := func(route, body string) response { return discreetly(customer.post(r.path(route), body)) }
	file := func(content string) string { return protocol.DataRef(sha256.Sum256([]byte(content))).String() }
	for _, content := range []string{"contract", "dossier"} {
		accepted[protocol.DataInfo](t, s.post("/v1/data", content))
	}

	refused(t, customer.get(other.path("")), protocol.NotFound)
	refused(t, customer.post(other.path("/tasks/apply/complete"), `{"output": {"amount": 1}}`), protocol.NotFound)
	refused(t, customer.get(r.path("/history")), protocol.Forbidden)
	refused(t, act("/link", `{}`), protocol.Forbidden)
	refused(t, act("/tasks/apply/complete", `{"output": {"amount": "much"}}`), protocol.Invalid, "amount")
	refused(t, act("/tasks/apply/complete", `{"output": {"amount": 1, "payslip": "`+file("dossier")+`"}}`), protocol.Invalid, "not uploaded")
	accepted[protocol.DataInfo](t, customer.post("/v1/data?name=may.pdf", "payslip"))
	view := accepted[protocol.Run](t, act("/tasks/apply/complete", `{"output": {"amount": 0.10, "payslip": "`+file("payslip")+`"}}`))
	if names := slices.Sorted(maps.Keys(view.Tasks)); !slices.Equal(names, []string{"apply", "sign"}) || !slices.Equal(view.Journey.Progress, []string{"Checking"}) {
		t.Errorf("the customer sees the tasks %q and %+v", names, view.Journey)
	}
	refused(t, act("/tasks/sign/complete", `{}`), protocol.Conflict, "pending")
	refused(t, customer.post("/v1/data", "more"), protocol.Conflict, "no task")

	worker, claim := bearer{s.api, s.grant(`{"name": "scorer", "role": "worker", "queues": ["risk"]}`)}, s.claim("risk")
	forTask := fmt.Sprintf(`{"taskToken": %q}`, claim.Token)
	reminder := bearer{s.api, accepted[protocol.Link](t, worker.post(r.path("/link"), forTask)).Token}
	accepted[protocol.Run](t, reminder.get(r.path("")))
	refused(t, worker.post(r.path("/link"), `{}`), protocol.Forbidden, "taskToken")
	refused(t, worker.post(other.path("/link"), forTask), protocol.NotFound)
	score := `{"contract": "` + file("contract") + `", "dossier": "` + file("dossier") + `", "risk": "secret"}`
	s.report(claim, score)
	refused(t, worker.post(r.path("/link"), forTask), protocol.NotFound, "held")

	existing, invented := customer.post(r.path("/tasks/secretReview/complete"), `{}`), customer.post(r.path("/tasks/secretPreview/complete"), `{}`)
	if refused(t, existing, protocol.NotFound); strings.ReplaceAll(invented.String(), "Preview", "Review") != existing.String() {
		t.Errorf("a task of staff gets %s, and one that doesn't exist %s", existing, invented)
	}
	r.answer("secretReview", `"secret verdict"`)
	for content, status := range map[string]int{"payslip": 200, "contract": 200, "dossier": 404} {
		if got := customer.get("/v1/data/" + file(content)); got.status != status || got.ok() && string(got.body) != content {
			t.Errorf("the %s: got %s, want status %d", content, got, status)
		}
	}
	refused(t, customer.post(r.path("/reset"), `{"to": "secretReview"}`), protocol.Conflict)
	refused(t, act("/reset", `{"to": "sign"}`), protocol.Conflict)
	refused(t, act("/reset", `{"to": "apply", "revision": 3}`), protocol.Conflict, "revision 0")
	refused(t, act("/reset", `{"to": "apply", "force": true}`), protocol.Forbidden)
	if view = accepted[protocol.Run](t, act("/resume", `{}`)); view.Tasks["sign"].Status != protocol.TaskHeld {
		t.Errorf("after a resume, sign is %s", view.Tasks["sign"].Status)
	}
	refused(t, act("/tasks/sign/complete", `{}`), protocol.Conflict, "held")
	view = accepted[protocol.Run](t, act("/reset", `{"to": "apply", "output": {"amount": 9007199254740993}}`))
	expectJSON(t, view.Tasks["apply"].Output, `{"amount": 9007199254740993}`)
	s.report(s.claim("risk"), score)
	r.answer("secretReview", `"secret verdict"`)
	if view = accepted[protocol.Run](t, act("/tasks/sign/complete", `{"revision": 1}`)); view.Status != protocol.Failed {
		t.Errorf("the run is %s", view.Status)
	}
	discreetly(customer.get("/my/" + customer.token))
	refused(t, act("/resume", `{}`), protocol.Conflict)
}

func TestALinkReachesChildRuns(t *testing.T) { onEachStore(t, followChildren) }

func followChildren(t *testing.T) {
	s := startSystem(t)
	s.deploy("flow guest\ncustomer meal(input = `input`, form = {dish: [FISH, PASTA]})\nworker remind(onResume = rerun)\nparallel(meal, remind)")
	s.deploy("flow party\ncustomer invite\nsubflow guest(each = `[\"first\", \"second\"]`, input = `item`)\ninvite.next(guest)")
	r := s.start("party")
	customer := bearer{s.api, r.link(`{}`).Token}
	view := accepted[protocol.Run](t, customer.post(r.path("/tasks/invite/complete"), `{}`))
	if j := view.Journey; len(j.Children) != 2 || j.Done != 1 || j.Steps != 3 {
		t.Fatalf("the journey is %+v", j)
	}
	first, second := s.open(view.Journey.Children[0].ID), s.open(view.Journey.Children[1].ID)
	accepted[protocol.Run](t, customer.post(first.path("/tasks/meal/complete"), `{"output": {"dish": "FISH"}}`))
	if page := string(customer.get("/my/" + customer.token).body); !strings.Contains(page, "second") || !strings.Contains(page, "Fish") {
		t.Errorf("the page lacks the children's tasks: %s", page)
	}
	ofChild := bearer{s.api, second.link(`{}`).Token}
	refused(t, ofChild.get(r.path("")), protocol.NotFound)
	refused(t, ofChild.get(first.path("")), protocol.NotFound)

	claim := s.claim("remind")
	reminder := s.open(claim.Run).link(fmt.Sprintf(`{"taskToken": %q}`, claim.Token))
	accepted[protocol.Run](t, bearer{s.api, reminder.Token}.get(r.path("")))
	s.report(claim, `{}`)
	s.report(s.claim("remind"), `{}`)
	if page := customer.get("/my/" + customer.token); !strings.Contains(string(page.body), "Welcome back") {
		t.Errorf("what is stale in a child isn't offered to be resumed: %s", page.body)
	}
	customer.post("/my/"+customer.token+"/continue", "")
	if again := s.claim("remind"); again.Run != second.ID || again.Reason != protocol.ReasonResume {
		t.Errorf("continuing has led to %+v", again)
	}
}
