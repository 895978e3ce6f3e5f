package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

func (r *rig) upgrade(id protocol.RunID, source string, skip ...string) error {
	testenv.Must(r.core.DeployAt(r.Context(), r.now, protocol.DeployRequest{Source: "flow f\n" + strings.ReplaceAll(source, "'", "`")}))
	call := testenv.Must(r.core.UpgradeCall(r.Context(), protocol.UpgradeRequest{Run: id, Skip: skip}, "operator"))
	r.step(call)
	_, err := call.Result()
	return err
}

// answer completes customer tasks, each written as name or name=output.
func (r *rig) answer(id protocol.RunID, answers string) {
	for answer := range strings.FieldsSeq(answers) {
		task, output, _ := strings.Cut(answer, "=")
		call := testenv.Must(engine.CompleteCall(protocol.CompleteRequest{Run: id, Task: task, Output: []byte(output)}, "someone"))
		r.step(call)
		testenv.Must(call.Result())
	}
}

func (r *rig) open(id protocol.RunID) string {
	var names []string
	for name, task := range r.view(id).Tasks {
		if task.Status == protocol.TaskOpen {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestWhichRunsMove(t *testing.T) {
	const ab, abc = "customer a customer b ", "customer a customer b customer c "
	const abcn = abc + "customer n "
	const decided = abc + `a.decisionBranch(X = b, else = skip).next(c)`
	const okay = `.decisionBranch(on = 'a == 1', true = skip, false = abort("no"))`
	const fraud = `.decisionBranch(on = 'a == 2', true = abort("fraud"), false = skip)`
	const failing = "customer a(input = '1 / input.zero') customer b "
	const lostLane = "race(a.onFailure(skip).next(b), next(c, dependsOn = a).next(n)).next(z)"
	const wonAfterLoser = `race(b.decisionBranch(on = '"Y"', X = a, else = skip).next(finish("LATE"), dependsOn = n), next(n, dependsOn = a)).next(c)`
	for _, c := range []struct{ name, from, answers, to, skip, open, refusal string }{
		{name: "a task ahead", from: ab + "a.next(b)", to: abc + "a.next(c).next(b)", open: "a"},
		{name: "a task beside", from: ab + "a.next(b)", answers: "a", to: abc + "a.parallel(b, c)", open: "b c"},
		{name: "a reminder", from: ab + "a.next(b)", answers: "a", to: abcn + "a.meanwhile(n).next(b).meanwhile(c)", open: "b c"},
		{name: "a race", from: ab + "a.next(b)", answers: "a", to: abcn + "race(a, n).race(b, c)", open: "b c"},
		{name: "a done task dropped", from: abc + "a.next(b).next(c)", answers: "a b", to: "customer b customer c b.next(c)", open: "c"},
		{name: "a new guard around the past", from: abc + "a.next(b).next(c)", answers: "a b", to: abcn + "next(a.next(b)).onFailure(n).next(c)", open: "c"},
		{name: "a task in a branch not taken", from: decided, answers: `a="Y"`, to: abcn + `a.decisionBranch(X = n.next(b), else = skip).next(c)`, open: "c"},
		{name: "a decision stands", from: decided, answers: `a="Y"`, to: abcn + `a.decisionBranch(X = b, Y = n, else = skip).next(c)`, open: "c"},
		{name: "a handler goes on", from: failing + "a.onFailure(b)", to: failing + "customer c a.onFailure(b.next(c))", open: "b"},
		{name: "a winner that waited for a loser", from: abcn + wonAfterLoser, answers: "b n", to: abcn + wonAfterLoser + ".next(skip)", open: "c"},
		{name: "a step skipped for a lane that lost", from: failing + "customer c customer n customer z " + lostLane, answers: "n", to: failing + "customer c customer n customer z " + lostLane + ".next(skip)", open: "z"},
		{name: "a task behind, skipped", from: ab + "a.next(b)", answers: "a", to: abc + "a.next(c).next(b)", skip: "c", open: "b"},
		{name: "a new decision before an old one", from: ab + "parallel(a" + okay + ", b)", answers: "a=1", to: ab + "parallel(a" + fraud + okay + ", b)", open: "b"},
		{name: "a decision turned round", from: abc + "parallel(a.decisionBranch(on = 'a > 1', true = c, false = skip), b)", answers: "a=1",
			to: abc + "parallel(a.decisionBranch(on = 'a <= 1', true = skip, false = c), b)", open: "b"},
		{name: "another threshold", from: ab + "a.decisionBranch(on = 'a > 0', true = b, false = skip)", answers: "a=1",
			to: ab + "a.decisionBranch(on = 'a > 5', true = b, false = skip)", open: "b"},
		{name: "a done task renamed, and skipped", from: ab + "parallel(a, b)", answers: "a", to: "customer b customer c parallel(c, b)", skip: "c", open: "b"},

		{name: "a done task renamed", from: ab + "parallel(a, b)", answers: "a", to: "customer b customer c parallel(b, c)", refusal: "the new c may do that work again; if it is the same task, skip c"},
		{name: "a done task renamed behind a new one", from: ab + "parallel(a, b)", answers: "a", to: "customer b customer c signal s parallel(s.next(c), b)", refusal: "the new c may do that work again"},
		{name: "a task behind", from: ab + "a.next(b)", answers: "a", to: abc + "a.next(c).next(b)", refusal: "b is open, but there it comes after c, which the run has not done; to go on without it, skip c"},
		{name: "a needed task behind", from: abc + "a.next(b).next(c)", answers: "a", to: ab + "customer n customer c(input = 'n.x') a.next(n).next(b).next(c)", skip: "n", refusal: "whose output c needs"},
		{name: "an open task dropped", from: ab + "a.next(b)", to: "customer b b", refusal: "it lacks a, which is open"},
		{name: "another order", from: ab + "a.next(b)", answers: "a", to: ab + "b.next(a)", refusal: "a is done, but there it comes after b"},
		{name: "lanes put in a row", from: ab + "parallel(a, b)", to: ab + "a.next(b)", refusal: "b is open, but there it comes after a"},
		{name: "a new dependsOn", from: "async a customer b a.next(b)", to: "async a customer b a.next(b, dependsOn = a)", refusal: "depends on a task that is not done"},
		{name: "a branch dropped", from: decided, answers: `a="X"`, to: abc + `a.decisionBranch(Z = b, else = skip).next(c)`, refusal: "lacks the branch which the run took"},
		{name: "a task moved to another branch", from: decided, answers: `a="X"`, to: abc + `a.decisionBranch(X = skip, else = b).next(c)`, refusal: "would have taken another way"},
		{name: "a guard dropped", from: failing + "a.onFailure(b)", to: failing + "a.next(b)", refusal: "not guarded in the same way"},
		{name: "another kind", from: ab + "a.next(b)", to: "worker a customer b a.next(b)", refusal: "has begun as a customer task, and is a worker task there"},
		{name: "a refund lost", from: "customer a(compensate = u) worker u customer b a.next(b)", answers: "a", to: "customer b b", refusal: "may yet have to undo"},
		{name: "a refund without its input", from: ab + "a.next(b)", answers: "a", to: "customer a(compensate = u) worker u customer b a.next(b)", refusal: "needs an input of its own"},
		{name: "a new field", from: ab + "a.next(b)", answers: "a={}", to: "customer a(form = {age: integer}) customer b a.next(b)", refusal: "the answer to a does not fit"},
		{name: "a source dropped", from: "customer a worker b a.next(b)", answers: "a", to: "worker b b", refusal: "whose output is in the input of b"},
		{name: "an ended run", from: "customer a a", answers: "a", to: ab + "a.next(b)", refusal: "it is completed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, engine.Config{}, strings.ReplaceAll(c.from, "'", "`"))
			id := r.start(protocol.StartRequest{Input: []byte(`{"zero": 0}`)})
			r.answer(id, c.answers)
			version, open := 2, c.open
			if c.refusal != "" {
				version, open = 1, r.open(id)
			}
			err := r.upgrade(id, c.to, strings.Fields(c.skip)...)
			if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
			r.restart()
			equal(r, "the version", r.view(id).Version, version)
			equal(r, "what is open", r.open(id), open)
		})
	}
}

func TestWorkInFlightOutlastsAnUpgrade(t *testing.T) {
	const tasks = "worker held(queue = q, each = '[1, 2]') worker waiting(queue = %s) worker lapsing(queue = q) "
	r := newRig(t, engine.Config{}, strings.ReplaceAll(fmt.Sprintf(tasks, "old"), "'", "`")+"parallel(waiting, held, lapsing)")
	id := r.start(protocol.StartRequest{})
	claims := r.work(poll("w", 3, "q")).Tasks
	slices.SortFunc(claims, func(a, b protocol.Claim) int { return strings.Compare(a.Task, b.Task) })

	// The new list takes the numbers of the old one's items, and the new task that of one in the old queue.
	equal(r, "the refusal", r.upgrade(id, fmt.Sprintf(tasks, "new")+"worker extra worker list(each = '[1]') parallel(extra, list, held, waiting, lapsing)"), nil)
	equal(r, "left in the old queue", len(r.work(poll("w", 9, "old")).Tasks), 0)
	r.pass(20 * time.Second)
	equal(r, "lost leases", len(r.work(protocol.WorkRequest{Worker: "w", Renew: []string{claims[0].Token, claims[1].Token}}).Stale), 0)
	r.pass(20 * time.Second)
	r.finish(claims[0])
	r.restart()
	r.finish(claims[1])
	equal(r, "the items' outputs", string(r.view(id).Tasks["held"].Output), `["held[0]'s","held[1]'s"]`)

	rest := r.work(poll("w", 9, "q", "new", "extra", "list")).Tasks
	equal(r, "tasks left", len(rest), 4)
	lapsed := rest[slices.IndexFunc(rest, func(c protocol.Claim) bool { return c.Task == "lapsing" })]
	equal(r, "the key of the lapsed task", lapsed.IdempotencyKey, claims[2].IdempotencyKey)
	r.finish(rest...)
	equal(r, "the status", r.view(id).Status, protocol.Completed)
	equal(r, "the first task in the history", testenv.Must(r.core.History(r.Context(), protocol.HistoryRequest{Run: id})).Events[1].Task, "waiting")
}

func TestAnUpgradeKeepsDeadlinesAndStartsNewOnes(t *testing.T) {
	r := newRig(t, engine.Config{}, "customer a(timeout = 1h) customer b customer c(timeout = 1h) parallel(a, b, c)")
	id, began := r.start(protocol.StartRequest{}), r.now
	r.pass(30 * time.Minute)
	equal(r, "the refusal", r.upgrade(id, "customer a(timeout = 1m) customer b(timeout = 10m) customer c parallel(a, b, c)"), nil)
	tasks := r.view(id).Tasks
	equal(r, "a kept deadline", tasks["a"].Deadline, began.Add(time.Hour))
	equal(r, "a removed one", tasks["c"].Deadline, time.Time{})
	r.pass(10 * time.Minute)
	equal(r, "a new one", r.view(id).Tasks["b"].Status, protocol.TaskTimedOut)
}

func TestAHandlerThatBeganLateDoesNotKeepARunFromMoving(t *testing.T) {
	const source = "customer a(onResume = rerun, timeout = 1m) async h customer b a.onFailure(h).next(b, dependsOn = h)"
	r := newRig(t, engine.Config{}, source)
	id := r.start(protocol.StartRequest{})
	r.answer(id, "a")
	r.step(engine.ResumeCall(id, "someone"))
	r.pass(time.Minute)
	equal(r, "the open tasks", r.open(id), "b h")
	equal(r, "the refusal", r.upgrade(id, source+".next(skip)"), nil)
}

func TestAResetInALateHandlerLeavesTheChainWhereItIsForAnUpgrade(t *testing.T) {
	const failing = "async a(timeout = 1m) customer h customer b "
	for _, c := range []struct{ name, source, open string }{
		{"a step that was skipped for the failure", failing + "customer z parallel(next(b, dependsOn = a), a.onFailure(h), z)", "h z"},
		{"an outer handler that was not needed", failing + "customer n a.onFailure(h).onFailure(n).next(b, dependsOn = n)", "b h"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, engine.Config{}, c.source+".next(skip)")
			id := r.start(protocol.StartRequest{})
			r.pass(time.Minute)
			r.answer(id, "h")
			r.step(testenv.Must(engine.ResetCall(protocol.ResetRequest{Run: id, To: "h", Force: true}, "operator")))
			equal(r, "the open tasks", r.open(id), c.open)
			equal(r, "the refusal", r.upgrade(id, c.source), nil)
			equal(r, "the open tasks after the upgrade", r.open(id), c.open)
		})
	}
}

func TestAStuckRunIsMendedByAnUpgrade(t *testing.T) {
	const source = "customer a(compensate = undo) worker undo(input = '%s') a.next(abort(\"no\"))"
	const failing = "customer a(compensate = undo) worker undo(input = '%s') customer b(input = '1 / a') a.next(b)"
	r := newRig(t, engine.Config{}, strings.ReplaceAll(fmt.Sprintf(source, "1 / a"), "'", "`"))
	aborted := r.start(protocol.StartRequest{})
	testenv.Must(r.core.DeployAt(r.Context(), r.now, protocol.DeployRequest{Source: "flow f\n" + strings.ReplaceAll(fmt.Sprintf(failing, "1 / a"), "'", "`")}))
	failed := r.start(protocol.StartRequest{})
	for id, mended := range map[protocol.RunID]string{aborted: source, failed: failing} {
		r.answer(id, "a=0")
		equal(r, "the status", r.view(id).Status, protocol.Stuck)
		equal(r, "the refusal", r.upgrade(id, "customer first "+strings.Replace(fmt.Sprintf(mended, "a"), " a.next", " first.next(a).next", 1), "first"), nil)
		r.step(engine.RetryCall(id, ""))
		r.finish(r.work(poll("w", 1, "undo")).Tasks...)
		equal(r, "the status", r.view(id).Status, protocol.Failed)
		equal(r, "may be retried", len(r.view(id).Actions) > 0, id == failed)
	}
}

func TestAKeptSignalHasToFitTheNewForm(t *testing.T) {
	r := newRig(t, engine.Config{}, "customer a signal paid a.next(paid)")
	id := r.start(protocol.StartRequest{})
	r.step(testenv.Must(engine.SignalCall(protocol.SignalRequest{Run: id, Task: "paid", Output: []byte(`{"sum": 1}`)}, "")))
	err := r.upgrade(id, "customer a signal paid(form = {amount: number}) a.next(paid)")
	equal(r, fmt.Sprint("the refusal ", err), strings.Contains(fmt.Sprint(err), "kept for paid does not fit"), true)
	equal(r, "the refusal", r.upgrade(id, "customer a signal paid(form = {sum: number}) a.next(paid)"), nil)
}

func TestARetryAfterAnUpgradeRunsTheSubflowThatIsNamedNow(t *testing.T) {
	r := newRig(t, engine.Config{}, "subflow s(flow = broken) s")
	for _, source := range []string{"flow broken customer a(input = `1 / 0`) a", "flow mended customer a a"} {
		testenv.Must(r.core.DeployAt(r.Context(), r.now, protocol.DeployRequest{Source: source}))
	}
	id := r.start(protocol.StartRequest{})
	equal(r, "the status", r.view(id).Status, protocol.Failed)
	equal(r, "the refusal", r.upgrade(id, "subflow s(flow = mended) s"), nil)
	r.step(engine.RetryCall(id, ""))
	equal(r, "the child's flow", r.view(r.view(id).Tasks["s"].Child).Flow, "mended")
}

func TestARunThatIsBeingUndoneGetsTheNewCompensations(t *testing.T) {
	const rest = "customer b(compensate = undoB) worker undoB customer c a.next(b).next(c)"
	r := newRig(t, engine.Config{}, "customer a "+rest)
	id := r.start(protocol.StartRequest{})
	r.answer(id, "a=1 b")
	r.step(engine.CancelCall(id, ""))
	equal(r, "the refusal", r.upgrade(id, "customer a(compensate = undoA) worker undoA(input = 'a') "+rest), nil)
	r.finish(r.work(poll("w", 1, "undoB")).Tasks...)
	r.finish(r.work(poll("w", 1, "undoA")).Tasks...)
	equal(r, "a", r.view(id).Tasks["a"].Status, protocol.TaskCompensated)
	equal(r, "the status", r.view(id).Status, protocol.Cancelled)
}

func TestALaterVersionCannotNeedWhatWasSkipped(t *testing.T) {
	r := newRig(t, engine.Config{}, "customer b b")
	id := r.start(protocol.StartRequest{})
	equal(r, "the refusal", r.upgrade(id, "worker check customer b check.next(b)", "check"), nil)
	const later = "worker check customer b worker c(input = '%s') check.next(b).next(c)"
	err := r.upgrade(id, fmt.Sprintf(later, "check.age"))
	equal(r, fmt.Sprint("the refusal ", err), strings.Contains(fmt.Sprint(err), "check was skipped, and there c needs its output"), true)
	equal(r, "the refusal", r.upgrade(id, fmt.Sprintf(later, "check?.age")), nil)
}

func TestARollbackDoesNotRepeatATaskThatWasDropped(t *testing.T) {
	const first = "customer pay customer b parallel(pay, b)"
	r := newRig(t, engine.Config{}, first)
	id := r.start(protocol.StartRequest{})
	r.answer(id, "pay")
	equal(r, "the refusal", r.upgrade(id, "customer b b"), nil)
	r.restart()
	err := r.upgrade(id, first)
	equal(r, fmt.Sprint("the refusal ", err), strings.Contains(fmt.Sprint(err), "would be done again; to go on without it, skip pay"), true)
	equal(r, "the refusal", r.upgrade(id, first, "pay"), nil)
	equal(r, "what is open", r.open(id), "b")
}
