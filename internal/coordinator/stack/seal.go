package stack

import (
	"strconv"

	"github.com/segno-flow/segno/protocol"
)

// Seal is what the tokens of a member that has passed [Stack.CheckMember] must carry. No other member of that name,
// in this stack or in another of its name, ever has the same.
func (s *Stack) Seal(member string) string { return s.ID + "." + strconv.Itoa(s.byName[member].Sealed) }

// CheckSeal refuses a token that was issued with another seal. It leaves a missing member to others.
func (s *Stack) CheckSeal(member, seal string) error {
	if s.byName[member] == nil || seal == s.Seal(member) {
		return nil
	}
	return protocol.Errorf(protocol.Forbidden,
		"this token was revoked, or has ended with an earlier stack or member of its name: make another with segno stacks %s --token %s", s.Name, member)
}

// Revoke gives members new seals.
func (s *Stack) Revoke(r protocol.MemberRevocation) error {
	if r.Member != "" {
		if err := s.CheckMember(r.Member); err != nil {
			return err
		}
	}
	s.changed()
	for _, m := range s.Members {
		if (r.Member == "" || r.Member == m.Name) && (r.AsOf == 0 || m.Sealed <= r.AsOf) {
			m.Sealed = s.Version
		}
	}
	return nil
}
