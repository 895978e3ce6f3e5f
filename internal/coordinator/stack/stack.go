// Package stack decides what each report of a member means. It has no I/O, clock, randomness or goroutines.
//
// Members pass the barriers in rounds. The first round gathers all that can start. Those behind a plain program, and
// those that come late or again, pass the same barriers in later rounds, while the rest run on.
package stack

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

// Stack is the state of one stack. Its methods note what happens, and [Stack.Settle] draws the consequences.
type Stack struct {
	stored
	byName   map[string]*member
	services map[string]*service

	unsettled bool
	wake      time.Time // nothing falls due before this
	absent    int       // how many of those who gather are still to come
	secluded  bool      // only the one round's barrier depends on its members' steps
}

// stored is what survives a restart. It holds no times: a coordinator that takes over grants each deadline afresh,
// so that its own absence fails nobody.
type stored struct {
	Name      string               `json:"name"`
	ID        string               `json:"id"` // tells it from earlier stacks of its name
	Version   int                  `json:"version"`
	Policy    protocol.StackPolicy `json:"policy"`
	Timeout   protocol.Duration    `json:"timeout"`
	Silence   protocol.Duration    `json:"silence"`
	Members   []*member            `json:"members"` // by name
	Rounds    map[int]*round       `json:"rounds"`
	LastRound int                  `json:"lastRound"`
	Started   bool                 `json:"started,omitzero"` // from here on, no failure stops the others
	Failed    bool                 `json:"failed,omitzero"`
}

// round is a set of members that pass the barriers together.
type round struct {
	Phase step `json:"phase"` // the furthest that its members may be told to do

	members []*member
	lagging int // how many have yet to do that
	due     time.Time
}

type service struct {
	name                 string
	providers, consumers []*member
	supply               int // scratch space of viable
}

// New returns a stack with no members, for [Stack.Define]. No earlier stack may have had the id.
func New(name, id string) *Stack { return &Stack{stored: stored{Name: name, ID: id}} }

// Load is the reverse of [Stack.Save].
func Load(now time.Time, saved []byte) (*Stack, error) {
	s := &Stack{}
	if err := json.Unmarshal(saved, &s.stored); err != nil {
		return nil, err
	}
	s.link()
	for _, m := range s.Members {
		for _, in := range m.Instances {
			in.working = in.Told > in.Done
		}
	}
	s.Forgive(now)
	s.settle(now)
	return s, nil
}

// Save returns the state, to be stored.
func (s *Stack) Save() ([]byte, error) { return json.Marshal(&s.stored, json.Deterministic(true)) }

// Revision rises whenever what [Stack.Save] returns has changed.
func (s *Stack) Revision() int { return s.Version }

// Hold is how long a report may be held before it has to be answered.
func (s *Stack) Hold() time.Duration { return min(time.Duration(s.Silence)/2, protocol.MaxReportHold) }

// Wake is when to call [Stack.Settle] if nothing happens before, or zero.
func (s *Stack) Wake() time.Time { return s.wake }

func (s *Stack) wakeBy(due time.Time) {
	if s.wake.IsZero() || due.Before(s.wake) {
		s.wake = due
	}
}

func (s *Stack) changed() {
	s.Version++
	s.unsettled = true
}

// Define takes a definition that has passed [Check]. Members whose services are the same as before go on.
func (s *Stack) Define(spec protocol.StackSpec) {
	s.Policy = cmp.Or(spec.Policy, protocol.PolicyAllOrNothing)
	s.Timeout = cmp.Or(spec.Timeout, protocol.Duration(protocol.DefaultStackTimeout))
	s.Silence = cmp.Or(spec.Silence, protocol.Duration(protocol.DefaultStackSilence))
	s.Members = nil
	for _, name := range slices.Sorted(maps.Keys(spec.Members)) {
		s.Members = append(s.Members, s.redefined(name, spec.Members[name]))
	}
	s.link()
	if s.Failed {
		for _, m := range s.Members {
			m.dismissAll("the start-up that it was part of has failed")
		}
	}
	if s.empty() {
		s.startAfresh()
	}
	s.changed()
}

func (s *Stack) redefined(name string, spec protocol.MemberSpec) *member {
	m := s.byName[name]
	spec.Provides, spec.Needs = sortedSet(spec.Provides), sortedSet(spec.Needs)
	if m == nil {
		m = &member{Name: name, Expected: true, Sealed: s.Version + 1}
	} else if !slices.Equal(m.Provides, spec.Provides) || !slices.Equal(m.Needs, spec.Needs) || m.Plain != spec.Plain {
		m.dismissAll("its definition has changed")
		m = &member{Name: name, Expected: true, Sealed: m.Sealed, Ended: m.Ended}
	}
	m.MemberSpec = spec
	if m.Expected {
		m.Want = m.replicas()
	}
	m.Want = min(m.Want, m.replicas())
	return m
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (s *Stack) empty() bool {
	return !slices.ContainsFunc(s.Members, func(m *member) bool { return len(m.Instances) > 0 })
}

func (s *Stack) stopped() bool {
	return s.Started && len(s.Rounds) == 0 && !slices.ContainsFunc(s.Members, func(m *member) bool { return m.hopeful() || m.Returning })
}

func (s *Stack) startAfresh() {
	s.Started, s.Failed, s.Rounds = false, false, map[int]*round{}
	for _, m := range s.Members {
		m.Expected, m.Returning, m.Want, m.Round, m.Failure, m.due = true, false, m.replicas(), 0, "", time.Time{}
	}
	s.changed()
}

// link connects the members through their services.
func (s *Stack) link() {
	s.byName, s.services = make(map[string]*member, len(s.Members)), map[string]*service{}
	named := func(name string) *service {
		if s.services[name] == nil {
			s.services[name] = &service{name: name}
		}
		return s.services[name]
	}
	for _, m := range s.Members {
		s.byName[m.Name], m.provides, m.needs = m, nil, nil
		for _, name := range m.Provides {
			provided := named(name)
			provided.providers, m.provides = append(provided.providers, m), append(m.provides, provided)
		}
		for _, name := range m.Needs {
			needed := named(name)
			needed.consumers, m.needs = append(needed.consumers, m), append(m.needs, needed)
		}
	}
}
