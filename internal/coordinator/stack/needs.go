package stack

import (
	"slices"

	"github.com/segno-flow/segno/protocol"
)

// excused reports whether consumers go on without a service.
func (s *Stack) excused(needed *service) bool {
	return s.Policy == protocol.PolicyDegraded &&
		!slices.ContainsFunc(needed.providers, func(p *member) bool { return !p.Optional || p.hopeful() })
}

// offers reports whether a member's address may go to consumers that are at a step. They subscribe to a provider
// that is still starting, but consume only from one that produces.
func (m *member) offers(in *instance, at step) bool {
	return in.Done >= produce || at < consume && !m.Plain && m.Round != 0 && !in.Doubted
}

// served reports whether each need of a member has a provider that will do for a step.
func (s *Stack) served(m *member, at step) bool {
	return !slices.ContainsFunc(m.needs, func(needed *service) bool { return !s.serves(needed, m, at) })
}

func (s *Stack) serves(needed *service, m *member, at step) bool {
	return s.excused(needed) || slices.ContainsFunc(needed.providers, func(p *member) bool {
		if m.Plain {
			return p.running()
		}
		return slices.ContainsFunc(p.Instances, func(in *instance) bool { return p.offers(in, at) })
	})
}

// viable finds the largest set of candidates in which each need is met by one of the set, or by a member that runs.
// Members of a cycle vouch for each other. Afterwards, supplied tells whose needs that set meets.
func (s *Stack) viable(candidate func(*member) bool) {
	for _, provided := range s.services {
		if provided.supply = 0; s.excused(provided) {
			provided.supply = 1
		}
	}
	for _, m := range s.Members {
		if m.viable = m.running() || candidate(m); m.viable {
			for _, provided := range m.provides {
				provided.supply++
			}
		}
	}
	for _, m := range s.Members {
		if !m.supplied() {
			m.withdraw()
		}
	}
}

func (m *member) supplied() bool {
	return !slices.ContainsFunc(m.needs, func(needed *service) bool { return needed.supply == 0 })
}

func (m *member) withdraw() {
	if !m.viable || m.running() {
		return
	}
	m.viable = false
	for _, provided := range m.provides {
		if provided.supply--; provided.supply == 0 {
			for _, consumer := range provided.consumers {
				consumer.withdraw()
			}
		}
	}
}

// judge gives each member its standing.
func (s *Stack) judge() {
	s.viable((*member).hopeful)
	for _, m := range s.Members {
		if m.standing = free; !m.supplied() {
			m.standing = standby
		}
	}
	s.viable(func(m *member) bool { return !m.Plain && m.hopeful() })
	for _, m := range s.Members {
		if m.standing == free && (!m.supplied() || m.Plain && !s.served(m, consume)) {
			m.standing = blocked
		}
	}
}
