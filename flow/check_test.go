package flow_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/segno-flow/segno/flow"
)

var update = flag.Bool("update", false, "rewrite the expected problems in testdata")

func parse(file, source string) (*flow.Flow, error) {
	if strings.HasSuffix(file, ".json") {
		return flow.ParseJSON(file, []byte(source))
	}
	return flow.Parse(file, []byte(source))
}

func compile(file, source string) (*flow.Plan, error) {
	f, err := parse(file, source)
	if err != nil {
		return nil, err
	}
	return flow.Compile(f)
}

func mustCompile(t testing.TB, file, source string) *flow.Plan {
	t.Helper()
	plan, err := compile(file, source)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func problemCases(t testing.TB) *txtar.Archive {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/problems.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func TestEveryProblemIsReportedAtItsPlace(t *testing.T) {
	archive := problemCases(t)
	for i := 0; i < len(archive.Files); i += 2 {
		source, want := archive.Files[i], &archive.Files[i+1]
		_, err := compile(source.Name, string(source.Data))
		problems, ok := errors.AsType[flow.Problems](err)
		if !ok {
			t.Fatalf("%s: got %v, want problems", source.Name, err)
		}
		if got := problems.Error() + "\n"; *update {
			want.Data = []byte(got)
		} else if diff := cmp.Diff(string(want.Data), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", source.Name, diff)
		}
	}
	if *update {
		if err := os.WriteFile("testdata/problems.txtar", txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// declared makes a flow of a chain. In it, w1 to w3 are workers, a1 and a2 are async, and r has the given input.
func declared(chain, input string) string {
	source := "flow test\n"
	for _, task := range []string{"worker w1", "worker w2", "worker w3", "async a1", "async a2"} {
		if strings.Contains(chain, task[len(task)-2:]) {
			source += task + "\n"
		}
	}
	if input != "" {
		source += "worker r(input = `" + input + "`)\n"
	}
	return source + strings.ReplaceAll(chain, "'", "`")
}

func TestWhatAnExpressionMayRead(t *testing.T) {
	const running, undone, early = "may still be running", "some path leaves undone", "may not have run yet"
	for _, c := range []struct{ chain, input, want string }{
		{"w1.next(r)", "w1.x", ""},
		{"r.next(w1)", "w1.x", early},
		{"r.next(w1)", "w1?.x", ""},
		{"parallel(w1, w2).next(r)", "w1.x + w2.x", ""},
		{"parallel(w1, r)", "w1.x", early},
		{"parallel(next(r, dependsOn = w2), w1.next(w2))", "w1.x + w2.x", ""},
		{"parallel(next(r, dependsOn = w2), w1.decisionBranch(A = w2, else = skip))", "w1.x", ""},
		{"parallel(next(r, dependsOn = w2), w1.decisionBranch(A = w2, else = skip))", "w2.x", undone},
		{"parallel(next(r, dependsOn = w2), w1.decisionBranch(A = w2, else = finish(X)))", "w2.x", undone},

		{"a1.next(r)", "a1.x", running},
		{"a1.next(r)", "a1?.x", running},
		{"a1.next(r, dependsOn = a1)", "a1.x", ""},
		{"a1.next(w1, dependsOn = a1).next(r)", "a1.x", ""},
		{"a1.next(a2, dependsOn = a1).next(r, dependsOn = a2)", "a1.x + a2.x", ""},
		{"a1.next(a2).next(r, dependsOn = a2)", "a1.x", running},
		{"a1.decisionBranch(A = r)", "a1.x", ""},
		{"a1.next(w1).decisionBranch(on = 'a1.x', A = skip).next(r)", "a1.x", ""},
		{"a1.next(w1).decisionBranch(A = next(w2, dependsOn = a1), B = skip).next(r)", "a1?.x", running},
		{"w1.decisionBranch(A = a1.next(w2, dependsOn = a1), B = skip).next(r)", "a1?.x", ""},
		{"w1.decisionBranch(A = a1, B = a2).next(r, dependsOn = [a1, a2])", "a1?.x ?? a2?.x", ""},
		{"w1.decisionBranch(A = a1, B = a2).next(r, dependsOn = [a1, a2])", "a1.x", undone},

		{"w1.decisionBranch(A = w2, B = skip).next(r)", "w2.x", undone},
		{"w1.decisionBranch(A = w2, B = r)", "w2.x", undone},
		{"w1.decisionBranch(A = w2.next(r), B = skip)", "w1.x + w2.x", ""},
		{"w1.decisionBranch(A = w2, B = w3.next(abort(no))).next(r)", "w2.x", ""},
		{"w1.next(finish(X)).next(r)", "w1.x", ""},

		{"w1.onFailure(w2).next(r)", "w1.x", undone},
		{"w1.onFailure(w2).next(r)", "w2.x", undone},
		{"w1.onFailure(w2).next(r)", "w1?.x ?? w2?.x ?? errors.w1?.code", ""},
		{"w1.onFailure(w2.next(abort(no))).next(r)", "w1.x", ""},
		{"w1.onTimeout(abort(no)).onFailure(skip).next(r)", "w1.x", undone},
		{"w1.onFailure(w2).next(r, dependsOn = w1)", "w1.x", ""},
		{"w1.decisionBranch(A = w2, B = finish(X)).onFailure(skip).next(r, dependsOn = w2)", "w2.x", ""},
		{"w1.decisionBranch(A = w2.onFailure(skip), B = w3.next(finish(X))).next(r, dependsOn = w2)", "w2.x", ""},
		{"w1.decisionBranch(A = w2, B = w3.next(finish(X))).onFailure(skip).next(r, dependsOn = w2)", "w2.x", undone},
		{"w1.decisionBranch(A = w2.next(finish(X)), B = w3.next(abort(no))).onFailure(skip).next(r, dependsOn = w2)", "w2.x", undone},
		{"w1.decisionBranch(A = w2, B = skip).next(w3.decisionBranch(A = finish(X), B = abort(no))).onFailure(skip).next(r, dependsOn = w2)", "w2.x", undone},
		{"w1.next(w2).onFailure(r)", "w1.x", ""},
		{"next(w1.next(w2)).onFailure(r)", "w1.x", undone},
		{"a1.onFailure(r)", "a1?.x ?? errors.a1.message", ""},
		{"a1.onFailure(decisionBranch(on = 'errors.a1.code', A = r, else = skip))", "1", ""},
		{"a1.onFailure(w1).decisionBranch(on = 'a1.x', else = r)", "a1.x", ""},
		{"a1.onFailure(w1).decisionBranch(on = 'errors.a1?.code', else = r)", "a1.x", undone},
		{"a1.onFailure(w1).decisionBranch(on = 'errors.a1?.code ?? a1?.x', else = r)", "a1?.x", ""},
		{"a1.onFailure(w1).decisionBranch(on = 'errors.a1?.code', else = w2).next(r)", "w2.x", ""},
		{"a1.onFailure(w1).decisionBranch(on = 'errors.a1?.code', else = next(r, dependsOn = a1))", "a1.x", ""},
		{"a1.onFailure(w1).decisionBranch(on = 'errors.a1?.code', else = r, dependsOn = a1)", "a1.x", ""},
		{"a1.onFailure(abort(no)).decisionBranch(on = 'errors.a1?.code', else = r)", "a1.x", ""},
		{"next(w2.next(a1)).onFailure(w1).decisionBranch(on = 'errors.a1?.code', else = r)", "w2.x", undone},
		{"a1.onFailure(w1).next(r, dependsOn = a1)", "a1.x", ""},
		{"a1.onFailure(w1).next(w2, dependsOn = a1).next(r)", "w2.x", undone},
		{"a1.onFailure(w1).next(w2, dependsOn = a1).next(r)", "a1.x", undone},
		{"a1.onFailure(w1).next(w2, dependsOn = a1).next(r, dependsOn = w2)", "w2.x", undone},
		{"a1.onFailure(w1).next(w2.next(r), dependsOn = a1)", "a1.x + w2.x", ""},
		{"a1.onFailure(abort(no)).next(w2, dependsOn = a1).next(r)", "a1.x + w2.x", ""},
		{"w1.decisionBranch(A = a1.onFailure(w2), else = finish(X)).next(r, dependsOn = a1)", "a1.x", ""},

		{"race(w1, w2).next(r)", "w1.x", undone},
		{"race(a1, a2).next(r)", "a1?.x ?? a2?.x", ""},
		{"race(a1, w2.next(abort(no))).next(r)", "a1.x", ""},
		{"race(w1.next(r), w2)", "w1.x", ""},
		{"parallel(race(w1.next(w2), w3), next(r, dependsOn = w1))", "w1.x", undone},
		{"w1.meanwhile(w2).next(r)", "w1.x + w2?.x", ""},
		{"w1.meanwhile(w2).next(r)", "w2.x", early},
		{"w1.meanwhile(r)", "w1.x", early},
		{"a1.next(w1, dependsOn = a1).meanwhile(r)", "a1.x", ""},
		{"w1.decisionBranch(A = w2, else = resetTo(w1)).next(r)", "w2.x", ""},

		{"a1.next(w1) configureOutput('a1.x')", "", ""},
		{"a1.next(w1).decisionBranch(A = finish(X), else = skip) configureOutput('a1.x')", "", undone},
		{"a1.next(w1).decisionBranch(A = finish(X), else = skip) configureOutput('[a1?.x, w1.x]')", "", ""},
		{"w1.decisionBranch(A = abort(no), else = w2) configureOutput('w2.x')", "", ""},
		{"w1.decisionBranch(A = finish(X), else = w2) configureOutput('w2.x')", "", undone},
	} {
		_, err := compile("test.flow", declared(c.chain, c.input))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s reading %s: got %v, want %q", c.chain, c.input, err, c.want)
		}
	}
}

func TestWhereAHandlerMayGoBackTo(t *testing.T) {
	for chain, allowed := range map[string]bool{
		"w1.decisionBranch(A = w2, B = finish(X)).onFailure(resetTo(w2))":                                                    true,
		"w1.decisionBranch(A = w2, B = w3.next(finish(X))).onFailure(resetTo(w2))":                                           false,
		"parallel(w1, next(w2, dependsOn = w1).onFailure(resetTo(w1)))":                                                      true,
		"parallel(w1.next(a1), next(w2, dependsOn = a1).onTimeout(w3).onFailure(resetTo(w1)))":                               true,
		"parallel(w1, next(next(w2, dependsOn = w1).next(w3)).onFailure(resetTo(w1)))":                                       true,
		"parallel(w1, next(w2, dependsOn = w1).meanwhile(w3).onFailure(resetTo(w1)))":                                        true,
		"parallel(w1.next(a1), next(w3.next(w2, dependsOn = a1)).onFailure(resetTo(a1)))":                                    false,
		"parallel(w1.decisionBranch(A = a1, B = skip), next(w2, dependsOn = a1).onFailure(resetTo(a1)))":                     false,
		"race(w1.next(finish(X)), w2.next(abort(no))).onFailure(resetTo(w1))":                                                true,
		"parallel(w1.next(a1), parallel(next(w2, dependsOn = a1), w3).onFailure(resetTo(a1)))":                               false,
		"parallel(w1, parallel(next(w2, dependsOn = w1), next(w3, dependsOn = w1)).onFailure(resetTo(w1)))":                  true,
		"race(w1.next(finish(X)), w2).next(w3).onFailure(resetTo(w1))":                                                       false,
		"race(w1.decisionBranch(A = w2.next(finish(X)), B = w3.next(finish(Y))), a1.next(abort(no))).onFailure(resetTo(w2))": false,
	} {
		_, err := compile("test.flow", declared(chain, ""))
		if (err == nil) != allowed || err != nil && !strings.Contains(err.Error(), "which some path leaves out") {
			t.Errorf("%s: got %v, want allowed = %t", chain, err, allowed)
		}
	}
}

func TestDeadlocks(t *testing.T) {
	for chain, deadlocks := range map[string]bool{
		"next(w1, dependsOn = w1)":                                                   true,
		"next(w1, dependsOn = a1).next(a1)":                                          true,
		"race(next(w1, dependsOn = w3), w2).next(w3)":                                true,
		"w1.meanwhile(next(w2, dependsOn = w1))":                                     false,
		"next(w1, dependsOn = w2).meanwhile(w2)":                                     true,
		"parallel(w1, w2, dependsOn = w2)":                                           true,
		"w1.onFailure(next(w2, dependsOn = w3)).next(w3)":                            true,
		"next(w1, dependsOn = w2).onFailure(w2)":                                     true,
		"parallel(w1.onFailure(next(w2, dependsOn = w3)), next(w3, dependsOn = w1))": true,
		"parallel(w1.onFailure(next(w2, dependsOn = w3)), w3)":                       false,
		"next(a1.next(w1, dependsOn = a1)).onFailure(w2)":                            false,
		"parallel(next(w1, dependsOn = w2), w2)":                                     false,
		"w1.decisionBranch(A = next(w2, dependsOn = w3), B = w3)":                    false,
	} {
		_, err := compile("test.flow", declared(chain, ""))
		if (err != nil) != deadlocks || err != nil && !strings.Contains(err.Error(), "deadlock") {
			t.Errorf("%s: got %v, want a deadlock: %t", chain, err, deadlocks)
		}
	}
}

func TestAHandlerDoesNotWaitForTheTaskThatFailed(t *testing.T) {
	plan := mustCompile(t, "test.flow", declared("a1.onFailure(decisionBranch(on = 'errors.a1.code', else = skip))", ""))
	for id, n := range plan.Nodes {
		if n.Op == flow.OpGate {
			t.Errorf("node %d waits for %v", id, n.DependsOn)
		}
	}
}

func TestNoFalseAlarms(t *testing.T) {
	const sizes = "flow test customer a(form = {size: [S, M, L], outcome: [YES, NO]}) "
	for _, source := range []string{
		"flow only-skip skip",
		"flow test worker a a configureOutput(`a`)",
		"a worker a flow test",
		`flow "a.b" finish("DONE")`,
		"a.next(b,) // the chain first\nworker b()\nflow late worker a",
		"flow test worker publish worker title worker größe parallel([publish, title], größe).abort(\"no\")",
		"flow test worker a(timeout = 1h30m, backoff = 0s) sync b(call = \"get risk/x/{id}?q={q}\", timeout = 1.5d) a.next(b)",
		"flow test worker a a.decisionBranch(\"two words\" = skip, true = skip, -1.5 = skip, \"else\" = skip, \"on\" = skip, else = skip,)",
		"flow test worker a(compensate = u) worker b(compensate = u) customer u(input = `{k: undoes, b: b.id}`) a.next(b)",
		"flow test worker a a.onFailure(skip).decisionBranch(A = skip, else = skip)",
		sizes + "a.decisionBranch(on = `a.size`, S = skip, else = decisionBranch(on = `a.size`, M = skip, L = skip))",
		sizes + "a.decisionBranch(YES = skip, NO = finish(NO)).decisionBranch(YES = skip)",
		sizes + "a.decisionBranch(on = `a.size == 'S'`, true = skip, false = skip)",
		"flow test customer a customer b customer c a.next(b).next(c) configureResetTasks(fromTask = [b, c], toTask = [a, b])",
		"flow test customer a customer b parallel(a, b) configureResetTasks(a, b) configureCheckpoints([a], b)",
	} {
		if _, err := compile("test.flow", source); err != nil {
			t.Error(err)
		}
	}
}

// large makes a flow of tasks t0 and on, each declared and then placed by a format that gets its number and the one before.
func large(count int, declaration, head, step, tail string) string {
	var source, chain strings.Builder
	source.WriteString("flow large\nworker t0\n")
	for i := 1; i < count; i++ {
		fill := strings.NewReplacer("THIS", fmt.Sprint("t", i), "LAST", fmt.Sprint("t", i-1))
		source.WriteString(fill.Replace(declaration) + "\n")
		chain.WriteString(fill.Replace(step) + "\n")
	}
	return source.String() + head + chain.String() + tail
}

func largeFlows(count int) map[string]string {
	return map[string]string{
		"chain":     large(count, "async THIS(input = `LAST.n`)", "t0", ".next(THIS, dependsOn = LAST)", ""),
		"parallel":  large(count, "worker THIS(input = `t0.n`)", "t0.parallel(", "THIS,", ")"),
		"decisions": large(count, "worker THIS(input = `LAST?.n`)", "t0", ".decisionBranch(A = THIS, else = abort(no))", ""),
		"guards":    large(count, "worker THIS(input = `LAST?.n`)", "t0", ".next(THIS).onFailure(skip)", ""),
	}
}

func TestLargeFlowsPassAndAreJudgedToTheEnd(t *testing.T) {
	for name, source := range largeFlows(10_000) {
		if plan := mustCompile(t, name, source); len(plan.Flow.Tasks) != 10_000 {
			t.Errorf("%s has %d tasks", name, len(plan.Flow.Tasks))
		}
	}
	source := strings.Replace(largeFlows(1000)["chain"], ", dependsOn = t700)", ")", 1)
	_, err := compile("chain", source)
	if problems, _ := errors.AsType[flow.Problems](err); len(problems) != 1 || problems[0].Hint != "add dependsOn = t700" {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string {
		return "flow deep " + strings.Repeat("decisionBranch(on = `1`, else = ", depth) + "skip" + strings.Repeat(")", depth)
	}
	mustCompile(t, "deep.json", canonical(t, mustCompile(t, "deep.flow", nested(flow.MaxNesting)).Flow))
	for i, c := range []struct{ file, source, want string }{
		{"a.flow", nested(flow.MaxNesting + 1), "nested more than 64 deep"},
		{"a.flow", nested(50_000), "nested more than 64 deep"},
		{"a.flow", "flow a skip" + strings.Repeat(".onFailure(skip)", 100), "nested more than 64 deep"},
		{"a.json", strings.Repeat("[", 50_000), "nested too deep"},
		{"a.flow", strings.Repeat(" ", flow.MaxSource+1), "limit of 4 MiB"},
		{"a.flow", "flow a skip" + strings.Repeat(".skip", flow.MaxSteps), "limit of 50000 steps"},
		{"a.flow", large(flow.MaxTasks+1, "worker THIS", "t0", "", ""), "limit of 20000 tasks"},
		{"a.flow", large(1000, "worker THIS", "t0", "", ""), "more than these 100 problems"},
		{"a.flow", large(2000, "worker THIS", "t0", ".decisionBranch(A = THIS, else = skip)", ""), "too many decisions in a row"},
		{"a.flow", large(40, "worker THIS(input = `[1,"+strings.Repeat("\t", 60_000)+"2]`)", "t0", ".next(THIS)", ""), "JSON form is larger"},
	} {
		if _, err := compile(c.file, c.source); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %.300v, want %q", i, err, c.want)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		for name, source := range largeFlows(count) {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					mustCompile(b, name, source)
				}
			})
		}
	}
}
