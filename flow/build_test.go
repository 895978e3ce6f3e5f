package flow_test

import (
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/flow"
)

func TestTheBuilderMakesWhatTheTextDoes(t *testing.T) {
	f := flow.New("loan")
	login := f.Customer("login", flow.RerunOnResume())
	apply := f.Customer("apply", flow.Title("Apply for a loan"), flow.Fields(
		flow.Text("name").Between("1", "80").Labelled("Your name", ""),
		flow.Number("amount").Between("500", ""),
		flow.Choice("purpose", "CAR", "HOME"),
		flow.List(flow.File("payslips")),
		flow.Text("note").OrEmpty()))
	verify := f.Async("verifyIdentity", flow.Queue("kyc"), flow.Timeout(10*time.Minute))
	byHand := f.Customer("checkByHand", flow.Role("compliance"))
	score := f.Sync("score", "POST risk/scores", flow.Input("{amount: apply.amount}"), flow.AttemptTimeout(5*time.Second))
	review := f.Customer("review", flow.Role("underwriter"), flow.Input("apply"),
		flow.Fields(flow.Choice("outcome", "ACCEPT", "AMEND", "DECLINE"), flow.Text("note").OrEmpty()))
	amend := f.Customer("amend", flow.Input("review.note"))
	apologise := f.Worker("apologise", flow.Queue("mail"))
	ledger := flow.Queue("ledger")
	release := f.Worker("releaseFunds", ledger)
	reserve := f.Worker("reserveFunds", ledger, flow.Input("{amount: apply.amount}"), flow.Compensate(release))
	open := f.Worker("openAccount", ledger, flow.Input("{name: apply.name}"))
	card := f.Worker("orderCard", flow.Queue("cards"))
	sign := f.Customer("sign", flow.Timeout(14*24*time.Hour), flow.Input("{amount: apply.amount}"))
	payOut := f.Worker("payOut", ledger, flow.Input("{amount: apply.amount, to: openAccount.iban}"), flow.Retries(8), flow.Backoff(500*time.Millisecond))
	welcome := f.Async("welcome", flow.Queue("mail"))

	declined := flow.Finish("DECLINED")
	f.Run(flow.Start(login).Next(apply).
		Next(verify).OnTimeout(flow.Start(byHand).Next(flow.Abort("no identity"))).
		Next(score).
		DecisionBranch(
			flow.When("APPROVED", flow.Skip()),
			flow.When("REFERRED", flow.Start(review).DecisionBranch(
				flow.When("ACCEPT", flow.Skip()), flow.When("AMEND", amend), flow.When("DECLINE", flow.Start(apologise).Next(declined)))),
			flow.Else(declined)).
		Parallel(flow.Start(reserve).DependsOn(card), flow.Start(open).Next(card)).DependsOn(verify).
		Next(sign).OnTimeout(flow.Abort("not signed")).
		Next(payOut).Next(welcome))
	f.ConfigureCheckpoints(sign).ConfigureResetTasks(review, apply).ConfigureResetTasks(sign, apply).
		ConfigureNonResettableTasks(open).ConfigureOutput("{iban: openAccount?.iban}")

	roundTrip(t, f)
	want := canonical(t, mustCompile(t, "loan.flow", readFile(t, "testdata/loan.flow")).Flow)
	if got := canonical(t, f); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheBuilderMakesLongLivedFlowsAsTheTextDoes(t *testing.T) {
	f := flow.New("claim")
	file := f.Customer("file")
	check := f.Subflow("check", "document", flow.Each("file.documents"), flow.Limit(4))
	poll := f.Worker("poll", flow.Until("poll.ready"), flow.Max(20))
	days, remind := f.Timer("days", 72*time.Hour), f.Worker("remind")
	paid, due := f.Signal("paid", flow.Fields(flow.Number("amount"))), f.TimerAt("due", "file.due")
	f.Run(flow.Start(file).Next(check).Next(poll).Meanwhile(flow.Start(days).Next(remind).Next(flow.ResetTo(days, ""))).
		Race(paid, due).DecisionBranch(flow.When("paid", flow.Skip()), flow.When("due", flow.ResetTo(file, `"too late"`))))

	roundTrip(t, f)
	text := strings.ReplaceAll(`flow claim
		customer file
		subflow check(flow = document, each = 'file.documents', limit = 4)
		worker poll(until = 'poll.ready', max = 20)
		timer days(after = 3d) worker remind
		signal paid(form = {amount: number}) timer due(at = 'file.due')
		file.next(check).next(poll).meanwhile(days.next(remind).next(resetTo(days)))
		  .race(paid, due).decisionBranch(paid = skip, due = resetTo(file, note = '"too late"'))`, "'", "`")
	if got, want := canonical(t, f), canonical(t, mustCompile(t, "claim.flow", text).Flow); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheBuilderBeginsWithARaceAndNestsFieldsAsTheTextDoes(t *testing.T) {
	f := flow.New("visit")
	book := f.Customer("book", flow.Fields(flow.Object("stay", flow.Date("from"), flow.Boolean("breakfast"))))
	f.Run(flow.Race(book, f.Timer("late", time.Hour)))

	const text = "flow visit customer book(form = {stay: {from: date, breakfast: boolean}}) timer late(after = 1h) race(book, late)"
	if got, want := canonical(t, f), canonical(t, mustCompile(t, "visit.flow", text).Flow); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestASequenceCanBeCarriedOnTwice(t *testing.T) {
	f := flow.New("twice")
	start := flow.Start(f.Worker("a"))
	first := start.Next(f.Worker("b"))
	start.DependsOn(f.Tasks[1]).Next(flow.Abort("other"))
	if got := canonical(t, f.Run(first)); !strings.HasSuffix(got, `"chain":[{"task":"a"},{"task":"b"}]}`) {
		t.Errorf("got %s", got)
	}
}

func TestBuiltFlowsAreChecked(t *testing.T) {
	f := flow.New("built")
	a := f.Worker("a", flow.Input("1 +"), flow.Timeout(-time.Second))
	_, err := flow.Compile(f.Run(flow.Start(a).Next(a)))
	for _, want := range []string{"in `1 +`", "the timeout of a must be between", "a is placed twice"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnEmptyRoleDoesNotHandATaskToTheCustomer(t *testing.T) {
	f := flow.New("built")
	_, err := flow.Compile(f.Run(f.Customer("approve", flow.Role(""))))
	if err == nil || !strings.Contains(err.Error(), "the role of approve is empty") {
		t.Errorf("got %v", err)
	}
}
