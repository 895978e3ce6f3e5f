package flowtest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/protocol"
)

// Expect asserts the run's status.
func (r *Run) Expect(status protocol.RunStatus) {
	r.world.t.Helper()
	if run := r.View(); run.Status != status {
		r.world.t.Fatalf("the run is %s, not %s%s", run.Status, status, why(run))
	}
}

// ExpectOutput asserts that the run has completed with this output. After finish("X") that is "X", unless the flow
// configures another.
func (r *Run) ExpectOutput(output any) {
	r.world.t.Helper()
	r.Expect(protocol.Completed)
	r.world.expectEqual("the run's output", r.View().Output, output)
}

// ExpectError asserts the code of the error that the run failed with.
func (r *Run) ExpectError(code string) {
	r.world.t.Helper()
	if run := r.View(); run.Error == nil || run.Error.Code != code {
		r.world.t.Fatalf("the run has no error %s: it is %s%s", code, run.Status, why(run))
	}
}

// ExpectTask asserts a task's status.
func (r *Run) ExpectTask(task string, status protocol.TaskStatus) {
	r.world.t.Helper()
	if r, _, view := r.find(task); view.Status != status {
		r.world.t.Fatalf("%s is not %s: it %s. The run is %s%s", task, status, describe(view), r.View().Status, why(r.View()))
	}
}

// ExpectInput asserts what a task's latest attempt was given, or what an open customer task shows.
func (r *Run) ExpectInput(task string, input any) {
	r.world.t.Helper()
	r, name, view := r.find(task)
	got := view.Input
	if attempts := r.Attempts(name); len(attempts) > 0 {
		got = attempts[len(attempts)-1].Input
	} else if view.Status != protocol.TaskOpen && view.Status != protocol.TaskHeld {
		r.world.t.Fatalf("%s has been given nothing: it %s", task, describe(view))
	}
	r.world.expectEqual("the input of "+task, got, input)
}

// ExpectRan asserts how many times workers or services were given a task, counting each attempt and each item.
func (r *Run) ExpectRan(task string, times int) {
	r.world.t.Helper()
	if got := len(r.Attempts(task)); got != times {
		r.world.t.Fatalf("%s ran %d times, not %d", task, got, times)
	}
}

// ExpectOrder asserts that workers or services were given these tasks in this order, perhaps with others between.
func (r *Run) ExpectOrder(tasks ...string) {
	r.world.t.Helper()
	rest := r.world.handed
	for i, task := range tasks {
		next := slices.IndexFunc(rest, r.attemptsAt(task))
		if next < 0 {
			var order []string
			for _, claim := range r.world.handed {
				order = append(order, claim.Task)
			}
			r.world.t.Fatalf("%s did not run after [%s]: the order was %s", task, strings.Join(tasks[:i], " "), strings.Join(order, " "))
		}
		rest = rest[next+1:]
	}
}

// Attempts returns what workers or services were given for a task, in order. Of a child, it has those of the earlier
// children of the same task too.
func (r *Run) Attempts(task string) []protocol.Claim {
	r.world.t.Helper()
	matches := r.attemptsAt(task)
	return slices.DeleteFunc(slices.Clone(r.world.handed), func(claim protocol.Claim) bool { return !matches(claim) })
}

func (r *Run) attemptsAt(task string) func(protocol.Claim) bool {
	r.world.t.Helper()
	r, name, _ := r.find(task)
	return func(claim protocol.Claim) bool {
		return r.world.placeOf(claim.Run) == r.world.placeOf(r.ID) && (claim.Task == name || declaredName(claim.Task) == name)
	}
}

func describe(task protocol.Task) string {
	text := "is " + string(task.Status)
	if task.Error != nil {
		text += " (" + task.Error.Error() + ")"
	}
	if task.WaitsFor != "" {
		text += ", and waits for " + task.WaitsFor
	}
	return text
}

// why says what a run failed of, or what is open in it.
func why(run *protocol.Run) string {
	if run.Error != nil {
		return ": " + strings.TrimPrefix(run.Error.Task+": ", ": ") + run.Error.Error()
	}
	var open []string
	for name, task := range run.Tasks {
		if task.Status == protocol.TaskOpen || task.Status == protocol.TaskHeld {
			open = append(open, name+" "+describe(task))
		}
	}
	if slices.Sort(open); len(open) == 0 {
		return ""
	}
	return ": " + strings.Join(open, "; ")
}

// variables is what an expression of a test sees.
type variables struct {
	values map[string]protocol.JSON
	now    time.Time
}

func (v variables) Lookup(name string) ([]byte, bool) { return v.values[name], len(v.values[name]) > 0 }

func (v variables) Now() time.Time { return v.now }

// expectEqual compares as a flow's == does: numbers by their exact value, and objects in any order.
func (w *World) expectEqual(what string, got protocol.JSON, want any) {
	w.t.Helper()
	equal, err := formula.Compile("got == want")
	w.check(err)
	same, err := equal.Eval(variables{values: map[string]protocol.JSON{"got": got, "want": w.encode(want)}})
	w.check(err)
	if string(same) != "true" {
		w.t.Fatalf("%s is %s, not %s", what, cmp.Or(string(got), "null"), w.encode(want))
	}
}
