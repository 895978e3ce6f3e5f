package stack

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/segno-flow/segno/protocol"
)

func (w *world) pick(test func(*process) bool, then func(*process)) {
	if found := w.live(test); len(found) > 0 {
		then(found[rapid.IntRange(0, len(found)-1).Draw(w.t, "process")])
	}
}

func anyProcess(*process) bool { return true }

// harmless is what may happen without anybody's failure. The likelier events are listed more often.
func (w *world) harmless() []func() {
	act := func() { w.pick(func(p *process) bool { return !p.held }, w.act) }
	start := func() {
		if missing := w.missing(); len(missing) > 0 {
			w.act(w.start(rapid.SampledFrom(missing).Draw(w.t, "member"), rapid.Bool().Draw(w.t, "heartbeat")))
		}
	}
	repeat := func() {
		w.pick(func(p *process) bool { return len(p.earlier) > 0 }, func(p *process) { w.repeat(rapid.SampledFrom(p.earlier).Draw(w.t, "report")) })
	}
	loseAnswer := func() {
		w.pick(func(p *process) bool { return !p.held }, func(p *process) { p.order = "" })
	}
	return []func(){act, act, act, act, act, act, start, start, start, repeat, loseAnswer, w.restartCoordinator}
}

func (w *world) harmful() []func() {
	return []func(){
		func() { w.pick(anyProcess, w.crash) },
		func() { w.pick(anyProcess, func(p *process) { w.leave(p, protocol.MemberFailed) }) },
		func() { w.pick(anyProcess, func(p *process) { w.leave(p, protocol.MemberStopped) }) },
		func() { w.act(w.start(rapid.SampledFrom(w.names).Draw(w.t, "replica"), false)) },
		func() {
			w.now = w.now.Add(rapid.SampledFrom([]time.Duration{time.Second, testSilence, testTimeout}).Draw(w.t, "time"))
		},
		w.quiesce,
	}
}

func (w *world) shake(events []func()) {
	for range rapid.IntRange(0, 120).Draw(w.t, "events") {
		events[rapid.IntRange(0, len(events)-1).Draw(w.t, "event")]()
		if rapid.IntRange(0, 3).Draw(w.t, "batched") > 0 {
			w.turn()
		}
	}
}

func (w *world) startMissing() {
	for len(w.missing()) > 0 {
		w.act(w.start(w.missing()[0], true))
	}
}

func (w *world) wantRunning() {
	if view := w.stack.View(); view.Status != protocol.StackRunning {
		w.t.Fatalf("the stack is %s: %s\n%+v", view.Status, view.Reason, view.Members)
	}
	for _, p := range w.live(anyProcess) {
		if p.report.State != protocol.MemberRunning {
			w.t.Fatalf("%s is still %s", p.report.Instance, p.report.State)
		}
	}
}

// The clock stands still here, so no phase can have waited for a timer.
func TestAnyGraphComesUpInAnyOrderWithRepeatsAndRestartsOfTheCoordinator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, drawSpec(t, rapid.Bool().Draw(t, "with plain programs")))
		w.shake(w.harmless())
		w.startMissing()
		w.quiesce()
		if w.gaveWay {
			t.Fatalf("a member has failed: %v", w.stack.Failures())
		}
		w.wantRunning()
	})
}

func TestUnderCrashesItEndsInAStatedStatusAndCanBeHealed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, drawSpec(t, rapid.Bool().Draw(t, "with plain programs")))
		w.shake(slices.Concat(w.harmless(), w.harmless(), w.harmful()))
		w.pass(time.Duration(len(w.names)+2) * testTimeout)
		w.checkEnd()

		if w.stack.Status() == protocol.StackFailed {
			w.stack.Define(w.spec)
		}
		w.startMissing()
		w.quiesce()
		w.wantRunning()
	})
}

// checkEnd holds the status against the processes that live.
func (w *world) checkEnd() {
	view := w.stack.View()
	waiting := w.live(func(p *process) bool { return p.report.State != protocol.MemberRunning })
	var right bool
	switch view.Status {
	case protocol.StackRunning:
		right = len(w.missing()) == 0
	case protocol.StackDegraded:
		right = len(w.missing()) > 0 && view.Reason != ""
	case protocol.StackStandby:
		right = len(w.missing()) > 0 && view.Reason != ""
	case protocol.StackFailed:
		right = len(w.live(anyProcess)) == 0 && view.Reason != "" && w.spec.Policy != protocol.PolicyStandby
	case protocol.StackStopped:
		right = len(w.live(anyProcess)) == 0
	}
	if !right {
		w.t.Fatalf("the stack is %s (%s), and %v are missing\n%+v", view.Status, view.Reason, w.missing(), view.Members)
	}
	for _, p := range waiting {
		if order, _ := w.stack.Order(p.report); order.Do != protocol.DoStandby || order.Reason == "" {
			w.t.Fatalf("%s is left at %s with the order %+v", p.report.Instance, p.report.State, order)
		}
	}
}

func TestGroupsAreTheCyclesInTheOrderOfNeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewGraph(drawSpec(t, false))
		reaches := map[[2]string]bool{}
		for _, name := range g.Names {
			for _, service := range g.Members[name].Needs {
				for _, provider := range g.Providers[service] {
					reaches[[2]string{name, provider}] = true
				}
			}
		}
		for _, via := range g.Names {
			for _, from := range g.Names {
				for _, to := range g.Names {
					reaches[[2]string{from, to}] = reaches[[2]string{from, to}] || reaches[[2]string{from, via}] && reaches[[2]string{via, to}]
				}
			}
		}
		groupOf := map[string]Group{}
		for _, group := range g.Groups() {
			for _, name := range group.Members {
				groupOf[name] = group
			}
		}
		for pair, needs := range reaches {
			from, to := groupOf[pair[0]], groupOf[pair[1]]
			mutual := needs && reaches[[2]string{pair[1], pair[0]}]
			if together := from.Cycle && slices.Contains(from.Members, pair[1]); together != mutual || needs && !mutual && from.Level <= to.Level {
				t.Fatalf("%s is in %+v, and %s in %+v", pair[0], from, pair[1], to)
			}
		}
	})
}
