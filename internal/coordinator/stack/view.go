package stack

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/segno-flow/segno/protocol"
)

const (
	maxWaitsFor = 20
	maxListed   = 5
)

// Status says where the stack stands.
func (s *Stack) Status() protocol.StackStatus {
	switch {
	case s.Failed:
		return protocol.StackFailed
	case !s.Started:
		return protocol.StackStarting
	case s.stopped():
		return protocol.StackStopped
	case slices.ContainsFunc(s.Members, (*member).standsBy):
		return protocol.StackStandby
	case slices.ContainsFunc(s.Members, (*member).lacking):
		return protocol.StackDegraded
	}
	return protocol.StackRunning
}

func (m *member) lacking() bool { return !m.running() || m.short() || m.Failure != "" }

func (m *member) short() bool { return len(m.Instances) < m.replicas() }

func (m *member) standsBy() bool {
	return m.standing == standby && !m.running() && (m.joining() || m.Failure == "" && len(m.Ended) == 0)
}

// Summary is the stack's line in a list.
func (s *Stack) Summary() protocol.StackSummary {
	summary := protocol.StackSummary{Name: s.Name, Status: s.Status(), Policy: s.Policy, Size: len(s.Members)}
	summary.Running = len(named(s.Members, (*member).running))
	var reasons []string
	if failures := s.failureList(); failures != "" {
		reasons = append(reasons, failures)
	}
	note := func(format string, test func(*member) bool) {
		if names := named(s.Members, test); len(names) > 0 {
			reasons = append(reasons, fmt.Sprintf(format, listed(names, ", ")))
		}
	}
	if !s.Failed && !s.stopped() {
		note("waiting for %s to announce", func(m *member) bool { return m.gathers() && !m.present() })
		note("waiting for %s to be ready", func(m *member) bool { return m.Plain && m.standing == free && m.underWay() })
		for _, number := range slices.Sorted(maps.Keys(s.Rounds)) {
			r := s.Rounds[number]
			note("waiting for %s to "+string(actionOf[r.Phase]), func(m *member) bool { return m.Round == number && !m.passed(r.Phase) })
		}
		note("standing by: %s", (*member).standsBy)
		note("short of replicas: %s", func(m *member) bool { return m.running() && m.short() && m.Failure == "" })
		note("not running: %s", func(m *member) bool { return !m.hopeful() && m.Failure == "" && !m.standsBy() })
	}
	summary.Reason = strings.Join(reasons, "; ")
	return summary
}

func (s *Stack) failureList() string {
	var lines []string
	for _, failure := range s.Failures() {
		lines = append(lines, failure.String())
	}
	return listed(lines, "; ")
}

func named(members []*member, test func(*member) bool) (names []string) {
	for _, m := range members {
		if test(m) {
			names = append(names, m.Name)
		}
	}
	return names
}

func listed(items []string, separator string) string {
	if len(items) <= maxListed {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], separator), len(items)-maxListed)
}

// View returns the stack with each member, and whom that waits for. In a stack that has failed, it is how things
// stood then.
func (s *Stack) View() *protocol.Stack {
	view := &protocol.Stack{
		StackSummary: s.Summary(), Version: s.Version, Timeout: s.Timeout, Silence: s.Silence,
		Members: make(map[string]protocol.MemberStatus, len(s.Members)),
	}
	lagging := map[int][]string{0: named(s.Members, func(m *member) bool { return m.gathers() && !m.present() })}
	for number, r := range s.Rounds {
		lagging[number] = named(r.members, func(m *member) bool { return !m.passed(r.Phase) })
	}
	for _, m := range s.Members {
		status := protocol.MemberStatus{MemberSpec: m.MemberSpec, State: m.state(), Failure: m.Failure}
		status.WaitsFor, status.Detail = s.holdUp(m, status.State, lagging[m.Round])
		status.WaitsFor = slices.Clip(status.WaitsFor[:min(len(status.WaitsFor), maxWaitsFor)])
		for _, in := range m.Instances {
			status.Instances = append(status.Instances, protocol.MemberInstance{Instance: in.ID, Address: redacted(in.Address), State: m.stateOf(in)})
		}
		view.Members[m.Name] = status
	}
	return view
}

// redacted hides the password of an address such as a database's, which is for its consumers alone.
func redacted(address string) string {
	if u, err := url.Parse(address); err == nil && u.User != nil {
		return u.Redacted()
	}
	return address
}

func (m *member) stateOf(in *instance) protocol.MemberState {
	if m.Plain && in.Told > in.Done {
		return protocol.MemberStarting
	}
	return stateAfter[in.Done]
}

func (m *member) state() protocol.MemberState {
	switch {
	case m.running():
		return protocol.MemberRunning
	case m.standsBy():
		return protocol.MemberStandby
	case m.standing == blocked && m.hopeful():
		return protocol.MemberBlocked
	case len(m.Instances) > 0:
		return m.stateOf(slices.MaxFunc(m.Instances, func(a, b *instance) int { return cmp.Compare(a.Done, b.Done) }))
	case m.Failure != "":
		return protocol.MemberFailed
	case len(m.Ended) > 0 && !m.Expected:
		return protocol.MemberStopped
	}
	return protocol.MemberAbsent
}

func (s *Stack) holdUp(m *member, state protocol.MemberState, lagging []string) (waitsFor []string, detail string) {
	if state == protocol.MemberStandby || state == protocol.MemberBlocked {
		return s.unmet(m)
	}
	if !m.joining() || state == protocol.MemberRunning {
		return nil, ""
	}
	for _, in := range m.Instances {
		if in.Told > in.Done && !in.Doubted {
			return nil, "was told to " + string(m.action(in.Told))
		}
	}
	phase := announce
	if r := s.Rounds[m.Round]; r != nil {
		phase = r.Phase
	}
	if len(lagging) == 0 || m.Round != 0 && m.present() && !m.passed(phase) {
		return s.unmet(m)
	}
	return lagging, "waits for " + listed(lagging, ", ") + " to " + string(actionOf[phase])
}

// unmet names the providers of those needs of a member that nobody serves yet.
func (s *Stack) unmet(m *member) (providers []string, detail string) {
	var lines []string
	for _, needed := range m.needs {
		if s.serves(needed, m, consume) {
			continue
		}
		names := named(needed.providers, func(*member) bool { return true })
		providers = append(providers, names...)
		lines = append(lines, needed.name+" from "+cmp.Or(listed(names, " or "), "a member that is not defined"))
	}
	if len(lines) == 0 {
		return nil, ""
	}
	return sortedSet(providers), "needs " + listed(lines, ", ")
}
