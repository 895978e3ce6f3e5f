package stack

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/segno-flow/segno/protocol"
)

const (
	testTimeout = time.Minute
	testSilence = 10 * time.Second
)

// process is a member's process, which knows only what it has been answered.
type process struct {
	report  protocol.MemberReport
	held    bool
	heldAt  time.Time
	order   protocol.MemberAction // to carry out
	earlier []protocol.MemberReport
	gone    bool
}

// world is a stack with its store and its processes. It does what the driver does, one call at a time.
type world struct {
	t         *rapid.T
	spec      protocol.StackSpec
	names     []string
	now       time.Time
	stack     *Stack
	stored    []byte
	processes []*process

	done    map[string]map[protocol.MemberState]bool // what some process of each member has reported
	gaveWay bool                                     // the stack has failed or gone on without somebody
}

func drawSpec(t *rapid.T, plain bool) protocol.StackSpec {
	n := rapid.IntRange(1, 7).Draw(t, "members")
	spec := protocol.StackSpec{
		Members: map[string]protocol.MemberSpec{}, Timeout: protocol.Duration(testTimeout), Silence: protocol.Duration(testSilence),
		Policy: rapid.SampledFrom([]protocol.StackPolicy{protocol.PolicyAllOrNothing, protocol.PolicyDegraded, protocol.PolicyStandby}).Draw(t, "policy"),
	}
	services, provided := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", protocol.LoggingService}), []string{}
	for i := range n {
		m := protocol.MemberSpec{
			Provides: rapid.SliceOfN(services, 0, 2).Draw(t, "provides"), Optional: rapid.Bool().Draw(t, "optional"),
			Replicas: rapid.SampledFrom([]int{0, 0, 0, 2}).Draw(t, "replicas"),
		}
		spec.Members[fmt.Sprint("m", i)], provided = m, append(provided, m.Provides...)
	}
	for i := 0; i < n && len(provided) > 0; i++ {
		name := fmt.Sprint("m", i)
		m := spec.Members[name]
		m.Needs = rapid.SliceOfN(rapid.SampledFrom(provided), 0, 3).Draw(t, "needs")
		spec.Members[name] = m
	}
	for _, group := range NewGraph(spec).Groups() {
		if m := spec.Members[group.Members[0]]; plain && !group.Cycle && rapid.Bool().Draw(t, "plain") {
			m.Plain = true
			spec.Members[group.Members[0]] = m
		}
	}
	return spec
}

func newWorld(t *rapid.T, spec protocol.StackSpec) *world {
	if faults := Check(spec); len(faults) > 0 {
		t.Fatalf("the generated stack is refused: %v", faults)
	}
	w := &world{t: t, spec: spec, names: NewGraph(spec).Names, now: time.Unix(1e9, 0), stack: New("s", "1"), done: map[string]map[protocol.MemberState]bool{}}
	for _, name := range w.names {
		w.done[name] = map[protocol.MemberState]bool{}
	}
	w.stack.Define(spec)
	w.turn()
	w.commit()
	return w
}

func (w *world) commit() {
	var err error
	if w.stored, err = w.stack.Save(); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) live(test func(*process) bool) (found []*process) {
	for _, p := range w.processes {
		if !p.gone && test(p) {
			found = append(found, p)
		}
	}
	return found
}

func (w *world) missing() (names []string) {
	for _, name := range w.names {
		if len(w.live(func(p *process) bool { return p.report.Member == name })) < max(w.spec.Members[name].Replicas, 1) {
			names = append(names, name)
		}
	}
	return names
}

func (w *world) start(name string, heartbeat bool) *process {
	id := fmt.Sprint(name, "-", len(w.processes))
	p := &process{report: protocol.MemberReport{Member: name, State: protocol.MemberAnnounced, Instance: id, Address: id, Heartbeat: heartbeat}}
	w.processes = append(w.processes, p)
	return p
}

// act has a process carry out its order and report.
func (w *world) act(p *process) {
	if next, moves := map[protocol.MemberAction]protocol.MemberState{
		protocol.DoSubscribe: protocol.MemberSubscribed, protocol.DoProduce: protocol.MemberProducing, protocol.DoConsume: protocol.MemberConsuming,
		protocol.DoStart: protocol.MemberRunning, protocol.DoRun: protocol.MemberRunning,
	}[p.order]; moves {
		p.report.State = next
	}
	p.order, p.earlier = "", append(p.earlier, p.report)
	w.done[p.report.Member][p.report.State] = true
	if err := w.stack.Report(p.report); err != nil {
		if !w.gaveWay {
			w.t.Fatalf("%+v is refused: %v", p.report, err)
		}
		p.gone = true // it was given up, and has been forgotten since
		return
	}
	p.held, p.heldAt = true, w.now
}

// repeat delivers an old report again. Nobody reads its answer.
func (w *world) repeat(r protocol.MemberReport) {
	if w.stack.Report(r) == nil {
		w.stack.Settle(w.now)
		order, _ := w.stack.Order(r)
		w.stack.Answered(w.now, r, protocol.MemberOrder{Do: order.Do})
	}
}

func (w *world) crash(p *process) {
	if p.gone = true; p.held {
		w.stack.HungUp(w.now, p.report)
	}
}

func (w *world) leave(p *process, state protocol.MemberState) {
	w.crash(p)
	r := p.report
	r.State, r.Error = state, "on purpose"
	w.repeat(r)
}

// restartCoordinator loses all that was not committed.
func (w *world) restartCoordinator() {
	var err error
	if w.stack, err = Load(w.now, w.stored); err != nil {
		w.t.Fatal(err)
	}
	for _, p := range w.processes {
		p.held = false
	}
}

// turn settles, and answers the reports that are due.
func (w *world) turn() {
	w.stack.Settle(w.now)
	w.checkShortcuts()
	w.gaveWay = w.gaveWay || len(w.stack.Failures()) > 0
	for _, p := range w.live(func(p *process) bool { return p.held }) {
		order, news := w.stack.Order(p.report)
		if !news && w.now.Sub(p.heldAt) < w.stack.Hold() {
			continue
		}
		w.commit()
		w.checkOrder(p, order)
		w.stack.Answered(w.now, p.report, order)
		p.held, p.order, p.gone = false, order.Do, order.Do == protocol.DoAbort
	}
}

// checkShortcuts compares the counting of reports with a full pass over the members.
func (w *world) checkShortcuts() {
	quick, _ := w.stack.Save()
	full, err := Load(w.now, quick)
	if err != nil {
		w.t.Fatal(err)
	}
	if slow, _ := full.Save(); !bytes.Equal(quick, slow) {
		w.t.Fatalf("a full pass changes\n%s\ninto\n%s", quick, slow)
	}
}

func (w *world) providersOf(service string) []string { return NewGraph(w.spec).Providers[service] }

// checkOrder holds the barriers against what the processes have really reported.
func (w *world) checkOrder(p *process, order protocol.MemberOrder) {
	name := p.report.Member
	oneRound := !w.gaveWay && !slices.ContainsFunc(w.names, func(name string) bool { return w.spec.Members[name].Plain })
	all := func(state protocol.MemberState, applies func(protocol.MemberSpec) bool) {
		for _, other := range w.names {
			if oneRound && applies(w.spec.Members[other]) && !w.done[other][state] {
				w.t.Fatalf("%s is told to %s before %s has reported %s", name, order.Do, other, state)
			}
		}
	}
	everyone := func(protocol.MemberSpec) bool { return true }
	switch order.Do {
	case protocol.DoSubscribe:
		all(protocol.MemberAnnounced, everyone)
		for _, service := range w.spec.Members[name].Needs {
			if len(order.Providers[service]) == 0 && !w.gaveWay {
				w.t.Fatalf("%s is told to subscribe, with no address of %s", name, service)
			}
		}
	case protocol.DoProduce:
		all(protocol.MemberSubscribed, everyone)
	case protocol.DoConsume:
		all(protocol.MemberSubscribed, everyone)
		all(protocol.MemberProducing, func(m protocol.MemberSpec) bool { return len(m.Provides) > 0 })
		w.checkProviders(name, protocol.MemberProducing, protocol.MemberRunning)
	case protocol.DoStart:
		w.checkProviders(name, protocol.MemberConsuming, protocol.MemberRunning)
	}
}

// checkProviders holds under any failure: each need has had a provider that began, unless the policy does without.
func (w *world) checkProviders(name string, states ...protocol.MemberState) {
	for _, service := range w.spec.Members[name].Needs {
		providers := w.providersOf(service)
		began := slices.ContainsFunc(providers, func(provider string) bool {
			done := w.done[provider]
			return done[states[0]] || done[states[1]] || done[protocol.MemberProducing] && len(w.spec.Members[provider].Needs) == 0
		})
		required := w.spec.Policy != protocol.PolicyDegraded || !w.gaveWay ||
			slices.ContainsFunc(providers, func(provider string) bool { return !w.spec.Members[provider].Optional })
		if required && !began {
			w.t.Fatalf("%s begins before any provider of %s", name, service)
		}
	}
}

// quiesce lets the processes act, with the clock standing still, until all are held.
func (w *world) quiesce() {
	for range 200 {
		w.turn()
		free := w.live(func(p *process) bool { return !p.held })
		if len(free) == 0 {
			return
		}
		for _, p := range free {
			w.act(p)
		}
	}
	w.t.Fatal("the members are answered at once, over and over")
}

// pass lets time go by while the processes that live behave.
func (w *world) pass(d time.Duration) {
	for end := w.now.Add(d); w.now.Before(end); w.now = w.now.Add(testSilence - time.Second) {
		w.quiesce()
	}
	w.quiesce()
}
