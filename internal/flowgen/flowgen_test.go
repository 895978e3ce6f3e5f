package flowgen_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/flowgen"
	"github.com/segno-flow/segno/internal/testenv"
)

func TestFlowsPassAndUseEveryConstruct(t *testing.T) {
	flows := 500
	if testenv.Long() {
		flows = 5000
	}
	uses := map[string]int{}
	words := []string{
		"customer t", "sync t", "worker t", "async t", "customer c", "parallel(", "decisionBranch(\n", "on = `t", "onFailure(", "onTimeout(",
		"finish(", "abort(", "dependsOn = [", "compensate =", "undoes", "rerun", "role =", ".n + 1", "?.n", "errors.",
		"configureCheckpoints", "configureResetTasks", "configureNonResettableTasks", "configureOutput", "publish =",
		"timer t", "signal t", "subflow t", "each =", "limit =", "until =", "race(", "meanwhile(", "resetTo(",
	}
	for seed := range uint64(flows) {
		source := flowgen.Source(rand.New(rand.NewPCG(seed, 0)))
		f, err := flow.Parse(fmt.Sprint(seed), []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		plan, err := flow.Compile(f)
		if err != nil || len(f.Tasks) < 3 || len(f.Tasks) > 25 {
			t.Fatalf("seed %d has %d tasks: %v\n%s", seed, len(f.Tasks), err, source)
		}
		for _, child := range flowgen.Children(rand.New(rand.NewPCG(seed, 0))) {
			if f, err = flow.Parse("child", []byte(child)); err == nil {
				_, err = flow.Compile(f)
			}
			if err != nil {
				t.Fatalf("a child of seed %d: %v\n%s", seed, err, child)
			}
		}
		for _, word := range words {
			uses[word] += min(1, strings.Count(source, word))
		}
		for id, n := range plan.Nodes {
			if n.Task != nil && n.Task.Kind == flow.KindAsync && n.Task.Call != nil {
				uses["an async call"]++
			}
			if len(n.DependsOn) > 0 && int(n.DependsOn[len(n.DependsOn)-1]) > id {
				uses["a forward dependsOn"]++
			}
		}
	}
	for _, word := range append(words, "a forward dependsOn", "an async call") {
		if uses[word] < flows/20 {
			t.Errorf("%q is in only %d of %d flows", word, uses[word], flows)
		}
	}
}

func TestASeedAlwaysGivesTheSameFlow(t *testing.T) {
	for seed := range uint64(50) {
		first := flowgen.Source(rand.New(rand.NewPCG(seed, 1)))
		if first != flowgen.Source(rand.New(rand.NewPCG(seed, 1))) {
			t.Errorf("seed %d gave two flows", seed)
		}
	}
}

func BenchmarkSource(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		flowgen.Source(rng)
	}
}
