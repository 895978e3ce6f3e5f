package flow_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/internal/flowgen"
)

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func canonical(t testing.TB, f *flow.Flow) string {
	t.Helper()
	data, err := f.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// meaning compares all but where things were written.
var meaning = cmp.Options{
	cmpopts.IgnoreTypes(flow.Pos{}),
	cmpopts.IgnoreFields(flow.Flow{}, "File", "Source"),
	cmpopts.IgnoreUnexported(flow.Flow{}, flow.Task{}, flow.Form{}, flow.Plan{}, flow.Node{}),
	cmpopts.IgnoreFields(flow.Node{}, "Step", "Task"), // they point into the flow
	cmpopts.EquateEmpty(),
	cmp.Transformer("source", func(e flow.Expression) string { return strings.TrimSpace(e.Source) }),
	cmp.Comparer(func(a, b *formula.Expr) bool { return (a == nil) == (b == nil) }),
}

// roundTrip requires that a flow which passes comes back from its JSON form with the same model and plan.
func roundTrip(t testing.TB, f *flow.Flow) {
	t.Helper()
	want, err := flow.Compile(f)
	if err != nil {
		t.Fatal(err)
	}
	stored := canonical(t, f)
	got := mustCompile(t, "stored.json", stored)
	if again := canonical(t, got.Flow); again != stored {
		t.Fatalf("the JSON form changed from\n%s\nto\n%s", stored, again)
	}
	const deepest = 4 // the time that cmp takes doubles with each level
	if depth(f.Chain) <= deepest && !cmp.Equal(want, got, meaning) {
		t.Fatalf("%s\nchanged on its way through JSON:\n%s", f.Source, cmp.Diff(want, got, meaning))
	}
}

func depth(c flow.Chain) (most int) {
	for _, s := range c {
		inner := append([]flow.Chain{s.Chain}, s.Parallel...)
		for _, b := range s.Branches {
			inner = append(inner, b.Chain)
		}
		for _, chain := range inner {
			most = max(most, 1+depth(chain))
		}
	}
	return most
}

func TestGeneratedFlowsSurviveTheirJSONForm(t *testing.T) {
	for seed := range uint64(60) {
		roundTrip(t, mustCompile(t, "generated.flow", flowgen.Source(rand.New(rand.NewPCG(seed, 0)))).Flow)
	}
}

// Stores keep the JSON form, so loan.flow.json must never need a change.
func TestTheJSONFormIsStable(t *testing.T) {
	f := mustCompile(t, "loan.flow", readFile(t, "testdata/loan.flow")).Flow
	roundTrip(t, f)
	want := jsontext.Value(readFile(t, "testdata/loan.flow.json"))
	if err := want.Compact(); err != nil || canonical(t, f) != string(want) {
		t.Errorf("got %s, %v\nwant %s", canonical(t, f), err, want)
	}
}

func TestLayoutLeavesNoTrace(t *testing.T) {
	for _, file := range []string{"testdata/loan.flow", "testdata/loan.flow.json"} {
		source := readFile(t, file)
		want := canonical(t, mustCompile(t, file, source).Flow)
		for name, variant := range map[string]string{
			"CRLF":            strings.ReplaceAll(source, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(source, "\n", "\r"),
			"byte-order mark": "\uFEFF" + source,
			"blank lines":     strings.ReplaceAll(source, "\n", " \n\n\t"),
		} {
			if got := canonical(t, mustCompile(t, file, variant).Flow); got != want {
				t.Errorf("%s with %s: got %s", file, name, got)
			}
		}
	}
}

func TestTheShortFormsOfJSON(t *testing.T) {
	text := "flow a worker b worker c worker d worker e b.parallel(c, d.next(e), skip).onFailure(skip) configureCheckpoints(b)"
	short := `{"name": "a", "output": null, "checkpoints": "b",
		"tasks": [{"name": "b", "kind": "worker"}, {"name": "c", "kind": "worker"}, {"name": "d", "kind": "worker"}, {"kind": "worker", "name": "e"}],
		"chain": [["b"], {"parallel": ["c", ["d", "e"], "skip"]}, {"onFailure": "skip"}]}`
	if got, want := canonical(t, mustCompile(t, "a.json", short).Flow), canonical(t, mustCompile(t, "a.flow", text).Flow); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"500ms": 500 * time.Millisecond, "1h30m": 90 * time.Minute, "14d": 14 * 24 * time.Hour, "1.5d": 36 * time.Hour, `"1d1s"`: 24*time.Hour + time.Second,
		"10": 0, "-1s": 0, "1h1d": 0, "36501d": 0, "99999999999d": 0, "1us": 0, "d": 0, "1d-1h": 0,
	} {
		plan, err := compile("a.flow", "flow a worker b(timeout = "+text+") b")
		if (err != nil) != (want == 0) || err == nil && plan.Flow.Tasks[0].Timeout != want {
			t.Errorf("%s: got error %v, want %v", text, err, want)
		}
	}
}

func fuzz(f *testing.F, file string) {
	f.Add(readFile(f, "testdata/"+file))
	for _, c := range problemCases(f).Files {
		if strings.HasSuffix(c.Name, file[strings.LastIndex(file, "."):]) {
			f.Add(string(c.Data))
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		plan, err := compile(file, source)
		if err == nil {
			roundTrip(t, plan.Flow)
		} else if problems, _ := errors.AsType[flow.Problems](err); problems.Error() == "" {
			t.Fatalf("the error %v holds no problems", err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(flowgen.Source(rand.New(rand.NewPCG(1, 1))))
	fuzz(f, "loan.flow")
}

func FuzzParseJSON(f *testing.F) { fuzz(f, "loan.flow.json") }

func TestTheManualsFlowsPass(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```(flow|json)\n(.*?)```").FindAllStringSubmatch(readFile(t, "../docs/flows.md"), -1)
	if len(blocks) < 2 {
		t.Fatalf("found %d flows", len(blocks))
	}
	for _, block := range blocks {
		roundTrip(t, mustCompile(t, "manual."+block[1], block[2]).Flow)
	}
}
