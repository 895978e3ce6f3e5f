package flow

import (
	"math"
	"slices"
)

// paths works out what holds on every way that a run can take to a node.
type paths struct {
	*order
	live      []bool     // the node can pass: not every way to it ends in finish, abort or resetTo
	mayLinger []bool     // it ends a branch in which a run may wait or fail
	skippable []bool     // the gate depends on a task whose failure a handler may survive
	evidence  [][]NodeID // a gate's: the nodes that must have passed for its DependsOn to settle
	scope     []NodeID   // the innermost branch, lane, handler or gate that holds the node
	finishes  []NodeID   // those that a run can reach
}

func newPaths(o *order) *paths {
	size := o.End + 1
	p := &paths{order: o, live: make([]bool, size), mayLinger: make([]bool, size), skippable: make([]bool, size), evidence: make([][]NodeID, size), scope: make([]NodeID, size)}
	var open NodeID
	for id := range size {
		for open != 0 && o.Nodes[open].Last < id {
			open = p.scope[open]
		}
		p.scope[id] = open
		if n := &o.Nodes[id]; n.Op == OpGate || n.Op == OpCatch || n.Op == OpLane || n.Op == OpJoin && n.Last != 0 {
			open = id
		}
	}
	for _, id := range o.sorted {
		p.live[id] = p.canPass(id)
		if n := &o.Nodes[id]; n.Op == OpGate {
			p.studyGate(id)
		} else if n.Op == OpFinish && p.live[n.After[0]] {
			p.finishes = append(p.finishes, id)
		} else if n.Op == OpDecision {
			p.studyBranches(n)
		}
	}
	return p
}

func (p *paths) canPass(id NodeID) bool {
	switch n := &p.Nodes[id]; n.Op {
	case OpFinish, OpAbort, OpResetTo:
		return false
	case OpMerge, OpRaceEnd:
		return slices.ContainsFunc(n.After, func(before NodeID) bool { return p.live[before] })
	case OpCatch:
		return p.live[n.Entry]
	case OpGateEnd:
		exit, gate := n.After[0], n.After[1]
		return p.live[exit] || p.live[gate] && p.skippable[gate]
	default:
		return !slices.ContainsFunc(n.After, func(before NodeID) bool { return !p.live[before] })
	}
}

func (p *paths) studyBranches(decision *Node) {
	for i, branch := range decision.Branches {
		p.mayLinger[p.Nodes[decision.Last].After[i]] = slices.ContainsFunc(p.Nodes[branch:p.Nodes[branch].Last+1], func(n Node) bool {
			return n.Op == OpTask || n.Op == OpGate || n.Op == OpDecision
		})
	}
}

// survivable reports whether the run can come to a gate after a task has failed.
func (p *paths) survivable(task, gate NodeID) bool {
	return slices.ContainsFunc(p.guardsBetween(task, gate), func(guard NodeID) bool { return p.live[p.handled(guard)] })
}

// passesWithout reports whether a gate may let its step run after a task that it waits for has failed.
func (p *paths) passesWithout(gate, task NodeID) bool {
	return slices.Contains(p.Nodes[gate].Tolerates, task) && p.survivable(task, gate)
}

func (p *paths) studyGate(gate NodeID) {
	for _, task := range p.Nodes[gate].DependsOn {
		if task > p.End || p.passesWithout(gate, task) {
			continue
		}
		if p.survivable(task, gate) {
			p.skippable[gate] = true
		}
		passed := task
		for scope := p.scope[task]; scope != 0 && (gate < scope || p.Nodes[scope].Last < gate); scope = p.scope[scope] {
			if n := &p.Nodes[scope]; n.Op == OpCatch || n.Op == OpLane {
				passed = n.Entry
			} else if n.Op != OpGate || p.skippable[scope] {
				passed = n.After[0]
			}
		}
		if p.live[passed] {
			p.evidence[gate] = append(p.evidence[gate], passed)
		}
	}
}

// question asks how a task stands when a node passes.
type question struct{ node, task NodeID }

type answer struct {
	precedes bool // the node may wait for the task, or is that task
	reached  bool // on every path, the chain has come to the task, or to a guarded step around it that failed
	ran      bool // on every path, the task is done or, if async, triggered
	settled  bool // on every path, the task won't run any more
}

// facts hold one bit for each of 64 tasks. reached is like ran, but stays set for a task that a guard undid. unskipped is
// like reached, but also holds for a run that has left the way, and then fails before it comes to its finish or abort.
type facts struct{ precedes, reached, unskipped, ran, settled uint64 }

// anything is what holds where no path leads.
var anything = facts{reached: math.MaxUint64, unskipped: math.MaxUint64, ran: math.MaxUint64, settled: math.MaxUint64}

func (f facts) or(g facts) facts {
	return facts{f.precedes | g.precedes, f.reached | g.reached, f.unskipped | g.unskipped, f.ran | g.ran, f.settled | g.settled}
}

func (f facts) and(g facts) facts {
	return facts{f.precedes | g.precedes, f.reached & g.reached, f.unskipped & g.unskipped, f.ran & g.ran, f.settled & g.settled}
}

// answer sweeps the plan once for every 64 tasks that are asked about, which keeps memory flat.
func (p *paths) answer(questions []question) []answer {
	answers := make([]answer, len(questions))
	s := sweep{paths: p, rank: make([]int32, p.End+2), facts: make([]facts, p.End+1)}
	for _, q := range questions {
		if q.task != 0 && q.task < p.End {
			s.rank[q.task+1] = 1
		}
	}
	for id := range p.End + 1 {
		s.rank[id+1] += s.rank[id]
	}
	batches := make([][]int, (s.rank[p.End+1]+63)/64)
	for i, q := range questions {
		if q.task != 0 && q.task < p.End {
			batches[s.rank[q.task]/64] = append(batches[s.rank[q.task]/64], i)
		}
	}
	for _, batch := range batches {
		for _, id := range p.sorted {
			s.facts[id] = s.derive(id)
		}
		for _, i := range batch {
			f, bit := s.facts[questions[i].node], s.span(questions[i].task, questions[i].task)
			answers[i] = answer{precedes: f.precedes&bit != 0, reached: f.reached&bit != 0, ran: f.ran&bit != 0, settled: f.settled&bit != 0}
		}
		s.base += 64
	}
	return answers
}

type sweep struct {
	*paths
	rank  []int32 // how many of the tasks asked about come before a node
	base  int32   // the rank of the task in bit 0
	facts []facts
}

// span returns the bits of the tasks in a range of nodes.
func (s *sweep) span(first, last NodeID) uint64 {
	below := func(id NodeID) uint64 { return 1<<max(0, s.rank[id]-s.base) - 1 }
	return below(last+1) &^ below(first)
}

func (s *sweep) derive(id NodeID) facts {
	n := &s.Nodes[id]
	switch n.Op {
	case OpMerge:
		return s.merge(n)
	case OpRaceEnd:
		return s.raceEnd(id)
	case OpGateEnd:
		return s.gateEnd(n.After[0], n.After[1])
	case OpCatch:
		f, exit := s.facts[n.Entry], s.facts[n.After[0]]
		step := s.span(n.Entry, id)
		reached := exit.unskipped & (step | s.awaitedFirst(n.Entry))
		return f.or(facts{precedes: exit.precedes, reached: reached, unskipped: reached, settled: step})
	}
	var f facts
	for _, before := range n.After {
		f = f.or(s.facts[before])
	}
	switch {
	case n.Op == OpTask:
		bit := s.span(id, id)
		if f = f.or(facts{precedes: bit, reached: bit, unskipped: bit, ran: bit}); !n.Async() {
			f.settled |= bit
		}
	case n.Op == OpGate:
		f = s.gate(id, f)
	case n.Op == OpJoin && n.Last != 0: // a branch: the others are not taken
		decision := n.After[0]
		f.settled |= s.span(decision, s.Nodes[decision].Last) &^ s.span(id, n.Last)
	case id == s.End:
		f = s.completion(f)
	}
	return f
}

// completion gives what holds however the run completes: at its end, where all has settled, or by finish.
func (s *sweep) completion(f facts) facts {
	if f.settled = anything.settled; !s.live[s.End] {
		f = anything
	}
	for _, finish := range s.finishes {
		f = f.and(s.facts[finish])
	}
	return f
}

func (s *sweep) merge(n *Node) facts {
	f, goesOn := anything, slices.ContainsFunc(n.After, func(before NodeID) bool { return s.live[before] })
	for i, before := range n.After {
		way := s.facts[before]
		if n.Step.IsGuard() && i == 0 { // no failure: unless one can come late, the handler won't run
			handled := n.After[1]
			if catch := s.Nodes[s.Nodes[handled].Entry].Catch; len(s.Nodes[catch].DependsOn) == 0 {
				way.settled |= s.span(catch, handled)
			}
		}
		if f.precedes |= way.precedes; s.live[before] {
			f = f.and(way)
		} else if !goesOn || s.mayLinger[before] {
			f.unskipped &= way.unskipped
		}
	}
	return f
}

// awaitedFirst returns the tasks that the step at a node has reached, by dependsOn, before any of it can fail.
func (s *sweep) awaitedFirst(id NodeID) uint64 {
	n := &s.Nodes[id]
	if n.Op == OpGate {
		return s.facts[id].reached
	} else if n.Op != OpGuard && n.Op != OpMeanwhile {
		return 0
	}
	tasks := anything.reached
	for _, first := range n.Next {
		if first != n.Catch {
			tasks &= s.awaitedFirst(first)
		}
	}
	return tasks
}

func (s *sweep) raceEnd(id NodeID) facts {
	n := &s.Nodes[id]
	f := s.merge(n).or(facts{settled: s.span(n.Entry, id)})
	if !s.live[id] { // no lane can win, so none is given up
		for _, win := range n.After {
			f.unskipped |= s.facts[win].unskipped
		}
	}
	return f
}

func (s *sweep) gate(id NodeID, f facts) facts {
	for _, passed := range s.evidence[id] {
		f = f.or(s.facts[passed])
	}
	for _, task := range s.Nodes[id].DependsOn {
		if task < s.End {
			bit := s.span(task, task)
			if f = f.or(facts{precedes: s.facts[task].precedes, settled: bit}); !s.passesWithout(id, task) {
				f.ran |= f.reached & bit
			}
		}
	}
	return f
}

func (s *sweep) gateEnd(exit, gate NodeID) facts {
	if !s.skippable[gate] {
		return s.facts[exit]
	}
	skipped := s.facts[s.Nodes[gate].After[0]]
	skipped = skipped.or(facts{precedes: s.facts[exit].precedes, settled: s.facts[gate].settled | s.span(gate, exit)})
	if !s.live[exit] {
		return skipped
	}
	return skipped.and(s.facts[exit])
}
