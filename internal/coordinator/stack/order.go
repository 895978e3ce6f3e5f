package stack

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/segno-flow/segno/protocol"
)

// Order returns the answer to a report as things stand, and whether it is news. What is not may be held for
// [Stack.Hold].
func (s *Stack) Order(r protocol.MemberReport) (order protocol.MemberOrder, news bool) {
	m := s.byName[r.Member]
	if m == nil {
		return protocol.MemberOrder{Do: protocol.DoAbort, Reason: r.Member + " was taken out of the stack"}, true
	}
	in := find(m.Instances, r.Instance)
	if s.Failed || in == nil {
		return protocol.MemberOrder{Do: protocol.DoAbort, Reason: s.abortReason(m, r), Failures: s.failuresFor(m)}, true
	}
	next := m.after(m.claimed(r))
	switch {
	case r.Busy, next > in.Told && m.standing != standby:
		return protocol.MemberOrder{Do: protocol.DoWait}, false
	case next > in.Told:
		_, reason := s.unmet(m)
		order = protocol.MemberOrder{Do: protocol.DoStandby, Reason: reason}
	default:
		order = protocol.MemberOrder{Do: m.action(next)}
	}
	order.Providers, order.Failures = make(map[string][]string, len(m.needs)), s.failuresFor(m)
	digest := fnv.New64a()
	fmt.Fprint(digest, order.Do == protocol.DoStandby, order.Failures)
	for _, needed := range m.needs {
		order.Providers[needed.name] = needed.addresses(next)
		fmt.Fprintf(digest, "%q", order.Providers[needed.name])
	}
	order.Digest = strconv.FormatUint(digest.Sum64(), 36)
	repeated := order.Do == protocol.DoStandby || r.State == protocol.MemberRunning
	return order, !repeated || order.Digest != cmp.Or(r.Seen, in.seen) || m.Plain && in.working
}

func (s *Stack) abortReason(m *member, r protocol.MemberReport) string {
	if s.Failed && find(slices.Concat(m.Instances, m.Ended), r.Instance) == nil {
		return "the last start-up has failed (" + s.failureList() + "): define the stack again for a new one"
	} else if s.Failed {
		return "the start-up has failed: " + s.failureList()
	}
	if in := find(m.Ended, r.Instance); in != nil {
		return "this instance of " + m.Name + " has ended: " + in.End
	}
	return "this instance of " + m.Name + " has ended"
}

func (needed *service) addresses(at step) []string {
	addresses := []string{}
	for _, p := range needed.providers {
		for _, in := range p.Instances {
			if in.Address != "" && p.offers(in, at) {
				addresses = append(addresses, in.Address)
			}
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// Provides reports whether the definition has a provider of a service.
func (s *Stack) Provides(service string) bool {
	return s.services[service] != nil && len(s.services[service].providers) > 0
}

// Serving returns the addresses at which a service takes calls: those of its providers that run.
func (s *Stack) Serving(service string) (addresses []string) {
	if s.Failed || !s.Provides(service) {
		return nil
	}
	for _, p := range s.services[service].providers {
		for _, in := range p.Instances {
			if in.Address != "" && in.Done == run && (!in.Doubted || p.count(run) == 0) {
				addresses = append(addresses, in.Address)
			}
		}
	}
	return sortedSet(addresses)
}

func (s *Stack) failuresFor(m *member) []protocol.MemberFailure {
	if slices.Contains(m.Provides, protocol.LoggingService) {
		return failuresOf(s.Members)
	}
	failures := []protocol.MemberFailure{}
	for _, needed := range m.needs {
		failures = append(failures, failuresOf(needed.providers)...)
	}
	slices.SortFunc(failures, func(a, b protocol.MemberFailure) int { return strings.Compare(a.Member, b.Member) })
	return slices.CompactFunc(failures, func(a, b protocol.MemberFailure) bool { return a.Member == b.Member })
}

// Failures lists the members that are missing, and why.
func (s *Stack) Failures() []protocol.MemberFailure { return failuresOf(s.Members) }

func failuresOf(members []*member) []protocol.MemberFailure {
	failures := []protocol.MemberFailure{}
	for _, m := range members {
		if m.Failure != "" {
			failures = append(failures, protocol.MemberFailure{Member: m.Name, Provides: m.Provides, Reason: m.Failure})
		}
	}
	return failures
}
