package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/protocol"
)

func backticked(source string) string { return strings.ReplaceAll(source, "'", "`") }

const loanFlow = `flow loan

customer login(onResume = rerun)
customer apply(form = {name: text, amount: number(min = 500), purpose: [CAR, HOME], payslips: list(file)})
async    verifyIdentity(queue = "kyc", timeout = 10m)
sync     score(call = "POST risk/scores", input = '{amount: apply.amount}')
customer review(role = "underwriter", input = 'apply', form = {outcome: [ACCEPT, AMEND, DECLINE], note: text?})
worker   reserveFunds(queue = "ledger", input = '{amount: apply.amount}', compensate = releaseFunds)
worker   releaseFunds(queue = "ledger")
worker   openAccount(queue = "ledger", input = '{name: apply.name}')
customer sign(timeout = 14d, input = '{amount: apply.amount}')
timer    threeDays(after = 3d)
worker   remind(queue = "mail")
worker   payOut(queue = "ledger", input = '{amount: apply.amount, to: openAccount.iban}', retries = 8)

login
  .next(apply)
  .next(verifyIdentity)
  .next(score)
  .decisionBranch(
    APPROVED = skip,
    REFERRED = review.decisionBranch(
      ACCEPT = skip, AMEND = resetTo(apply, note = 'review.note'), DECLINE = finish("DECLINED")),
    else = finish("DECLINED"))
  .parallel(reserveFunds, openAccount, dependsOn = verifyIdentity)
  .next(sign)
  .meanwhile(threeDays.next(remind))
  .onTimeout(abort("not signed"))
  .next(payOut)

configureCheckpoints(sign)
configureResetTasks(fromTask = sign, toTask = apply)
configureNonResettableTasks(openAccount)
`

func TestALoanIsSentBackAmendedAndPaidOut(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		risk := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `"REFERRED"`)
		}))
		t.Cleanup(risk.Close)
		s := startSystem(t, "--service", "risk="+risk.URL)
		s.deploy(backticked(loanFlow))
		r := s.start("loan")
		r.answer("login", "null")
		r.answer("apply", `{"name": "Ann", "amount": 90000, "purpose": "CAR", "payslips": []}`)
		r.answer("review", `{"outcome": "AMEND", "note": "too much for a car"}`)
		expectJSON(t, r.Tasks["apply"].Note, `"too much for a car"`)
		r.answer("apply", `{"name": "Ann", "amount": 9000, "purpose": "CAR", "payslips": []}`)
		r.answer("review", `{"outcome": "ACCEPT"}`)
		s.report(s.claim("kyc"), "true")
		for range 2 {
			s.report(s.claim("ledger"), `{"iban": "NO93"}`)
		}
		r.awaitTask("threeDays", protocol.TaskOpen)
		if wait := time.Until(r.Tasks["threeDays"].Due); wait < 71*time.Hour || wait > 72*time.Hour {
			t.Errorf("the reminder is due in %s", wait)
		}
		r.answer("sign", "true")
		r.expectTask("threeDays", protocol.TaskCancelled)
		payOut := s.claim("ledger")
		expectJSON(t, payOut.Input, `{"amount": 9000, "to": "NO93"}`)
		s.report(payOut, "null")
		r.awaitEnd(protocol.Completed)
	})
}

func (s *system) crash() {
	s.t.Helper()
	for _, n := range s.nodes {
		n.kill()
	}
	for _, n := range s.nodes {
		n.start()
	}
}

func TestChildrenItemsSignalsAndTimersOutliveACrash(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := startSystem(t)
		s.deploy("flow room worker book(compensate = unbook) worker unbook book")
		s.deploy(backticked(`flow trip
			customer choose subflow rooms(flow = room, each = 'choose', limit = 2)
			signal go timer start(at = 'go') customer enjoy
			choose.next(rooms).next(go).next(start).next(enjoy)
			configureResetTasks(fromTask = enjoy, toTask = choose)`))
		r := s.start("trip")
		r.answer("choose", `["a", "b", "c"]`)
		first := s.claim("book")
		s.report(first, "1")
		due := time.Now().Add(time.Second).Truncate(time.Millisecond)
		r.act("/signals/go", fmt.Sprintf(`{"id": "once", "output": %q}`, due.Format(time.RFC3339Nano)))

		s.restart()
		r.act("/signals/go", `{"id": "once", "output": "again"}`)
		for range 2 {
			s.report(s.claim("book"), "2")
		}
		r.awaitTask("enjoy", protocol.TaskOpen)
		if fired := eventsOf(r.history(), protocol.EventTaskDone, "start"); len(fired) != 1 || fired[0].Time.Before(due) {
			t.Errorf("a timer for %s fired as %+v", due, fired)
		}

		r.act("/reset", `{"to": "choose"}`)
		s.report(s.claim("unbook"), "null")
		s.crash()
		s.report(s.claim("unbook"), "null")
		last := s.claim("unbook")
		if last.Undoes != first.IdempotencyKey {
			t.Errorf("the last compensation undoes %s, and the first booking was %s", last.Undoes, first.IdempotencyKey)
		}
		s.report(last, "null")
		r.awaitTask("choose", protocol.TaskOpen)
		children := s.list("flow=room").Runs
		for _, child := range children {
			if child.Parent != r.ID || child.Status != protocol.Cancelled || len(children) != 3 {
				t.Errorf("one of %d children is %+v", len(children), child)
			}
		}
	})
}

func TestASubflowThatNeverEndsStopsAtTheLimitAndCanBeRepaired(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := startSystem(t)
		s.deploy("flow deep subflow deep deep")
		s.deploy("flow top customer begin subflow deep begin.next(deep)")
		r := s.start("top")
		r.answer("begin", "null")
		if r.awaitEnd(protocol.Failed); r.Error.Code != protocol.CodeLimit || !strings.Contains(r.Error.Message, "more than 32 deep") {
			t.Errorf("the error is %v", r.Error)
		}
		refused(t, s.open(r.Tasks["deep"].Child).try("/retry", "{}"), protocol.Conflict, "a retry of run "+r.ID.String())
		s.deploy(`flow deep finish("SHALLOW")`)
		r.act("/reset", `{"to": "begin", "force": true, "output": null}`)
		r.awaitEnd(protocol.Completed)
		expectJSON(t, r.Output, `"SHALLOW"`)
	})
}
