package machine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// payloads is a Journal that keeps nothing else.
type payloads [][]byte

func (p *payloads) Append(e Event)         { *p = append(*p, e.Payload) }
func (p *payloads) Prefetch([]Seq)         {}
func (p *payloads) Payload(seq Seq) []byte { return (*p)[seq-1] }

// repeated makes a flow of many like tasks, t0 to tN, and then the task last.
func repeated(t testing.TB, tasks int, declaration string, wide bool, more string) *flow.Plan {
	var source strings.Builder
	source.WriteString("flow many\nworker last(input = `1`)\n" + more)
	names := make([]string, tasks)
	for i := range names {
		names[i] = fmt.Sprint("t", i)
		fmt.Fprintf(&source, declaration+"\n", names[i])
	}
	if wide {
		fmt.Fprintf(&source, "parallel(%s).next(last)", strings.Join(names, ", "))
	} else {
		fmt.Fprintf(&source, "%s.next(%s).next(last)", names[0], strings.Join(names[1:], ").next("))
	}
	return compile(t, "many.flow", source.String(), 0)
}

// work does each task that is queued, but for last, as an engine would. It returns the steps and the bytes stored.
func work(turn *Turn) (steps, stored int) {
	var data []byte
	for i := 0; i < len(turn.Effects); i++ {
		e := turn.Effects[i]
		if e.Kind != Enqueue || turn.name(e.Node) == "last" {
			continue
		}
		attempt, _ := turn.Claim(e.Node, e.Due, 0)
		turn.Assignment(e.Node)
		turn.Report(attempt, Result{Output: []byte("1")})
		turn.NextWake()
		data = turn.AppendHead(data[:0])
		for _, part := range turn.TakeChangedParts() {
			data = turn.AppendPart(data, part)
		}
		steps, stored = steps+1, stored+len(data)
	}
	turn.Effects = turn.Effects[:0]
	return steps, stored
}

func failAndRetry(turn *Turn) (steps int) {
	last, _ := turn.Plan.TaskNode("last")
	attempt, _ := turn.Claim(last, turn.Now, 0)
	turn.Report(attempt, Result{Error: &protocol.Failure{Final: true}})
	undone, _ := work(turn)
	if err := turn.Retry(); err != nil {
		panic(err)
	}
	redone, _ := work(turn)
	return undone + redone
}

func resume(turn *Turn) (steps int) {
	if err := turn.Resume(); err != nil {
		panic(err)
	}
	steps, _ = work(turn)
	return steps
}

// BenchmarkStep shows that a step costs the same in a large run as in a small one.
func BenchmarkStep(b *testing.B) {
	for _, kind := range []struct {
		name, declaration, more string
		then                    func(*Turn) int
	}{
		{"forward", "worker %s(timeout = 1h)", "", func(*Turn) int { return 0 }},
		{"resume", "worker %s(onResume = rerun)", "", resume},
		{"undo-and-retry", "worker %s(compensate = undo)", "worker undo\n", failAndRetry},
	} {
		for _, shape := range []string{"chain", "parallel"} {
			for _, tasks := range []int{100, 10_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", kind.name, shape, tasks), func(b *testing.B) {
					plan, total := repeated(b, tasks, kind.declaration, shape == "parallel", kind.more), 0
					for b.Loop() {
						turn := Turn{Now: 1}
						turn.Start(Identity{ID: 1, Plan: plan}, new(payloads), Origin{}, nil)
						steps, _ := work(&turn)
						total += steps + kind.then(&turn)
					}
					b.ReportMetric(float64(b.Elapsed())/float64(total), "ns/step")
				})
			}
		}
	}
}

func TestAStepOfALargeRunStoresLittleMoreThanOneOfASmallRun(t *testing.T) {
	for _, wide := range []bool{false, true} {
		perStep := func(tasks int) int {
			turn := Turn{Now: 1}
			turn.Start(Identity{ID: 1, Plan: repeated(t, tasks, "worker %s", wide, "")}, new(payloads), Origin{}, nil)
			steps, stored := work(&turn)
			if steps != tasks {
				t.Fatalf("%d of %d tasks were queued", steps, tasks)
			}
			return stored / steps
		}
		if small, large := perStep(100), perStep(5000); large > small*3/2 {
			t.Errorf("parallel=%v: a step stores %d bytes among 100 tasks, and %d among 5,000", wide, small, large)
		}
	}
}

func TestADefaultInputPastTheLimitFailsItsTask(t *testing.T) {
	plan := compile(t, "big.flow", "flow big worker a worker b worker c worker d worker e worker all parallel(a, b, c, d, e).next(all)", 0)
	turn := Turn{Now: 1}
	turn.Start(Identity{ID: 1, Plan: plan}, new(payloads), Origin{}, nil)
	output := []byte(`"` + strings.Repeat("x", protocol.MaxPayload-2) + `"`)
	for _, e := range turn.Effects[:5] {
		attempt, _ := turn.Claim(e.Node, e.Due, 0)
		turn.Report(attempt, Result{Output: output})
	}
	if got := turn.View().Error; got == nil || got.Code != protocol.CodeInputTooLarge || got.Task != "all" {
		t.Errorf("the run's error is %+v, want %s at all", got, protocol.CodeInputTooLarge)
	}
}
