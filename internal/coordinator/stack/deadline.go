package stack

import (
	"fmt"
	"slices"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// silentAt is when an instance with no open report counts as dead.
func (s *Stack) silentAt(in *instance) time.Time { return in.heard.Add(s.patienceWith(in)) }

func (s *Stack) patienceWith(in *instance) time.Duration {
	switch {
	case in.working && !in.Heartbeat:
		return time.Duration(s.Timeout)
	case in.Doubted && !in.working:
		return time.Duration(s.Silence) / 4
	}
	return time.Duration(s.Silence)
}

// Forgive grants each deadline afresh, after a time in which members may not have been able to reach the coordinator.
func (s *Stack) Forgive(now time.Time) {
	// Members may be far into their backoff, however short the silence that their stack allows.
	heard := now.Add(max(protocol.DefaultStackSilence-time.Duration(s.Silence), 0))
	for _, r := range s.Rounds {
		r.due = time.Time{}
	}
	for _, m := range s.Members {
		m.due = time.Time{}
		for _, in := range m.Instances {
			in.heard = heard
		}
	}
	s.schedule(now)
}

func reached(due, now time.Time) bool { return !due.IsZero() && !now.Before(due) }

// expire fails those who are late or silent. Those who only wait for them are not to blame.
func (s *Stack) expire(now time.Time) {
	for _, m := range s.Members {
		if r := s.Rounds[m.Round]; r != nil && reached(r.due, now) || reached(m.due, now) && (m.Plain || m.Expected) {
			s.expireMember(m)
		}
		for _, in := range slices.Clone(m.Instances) {
			if in.open == 0 && reached(s.silentAt(in), now) {
				silent := fmt.Sprintf("was silent for %v", s.patienceWith(in))
				m.end(in, "it "+silent)
				in.Lost = true
				s.fault(m, silent+", and counts as dead")
			}
		}
		if reached(m.due, now) {
			m.due = time.Time{}
		}
	}
	for _, r := range s.Rounds {
		if reached(r.due, now) {
			r.due = time.Time{}
		}
	}
}

func (s *Stack) expireMember(m *member) {
	within := fmt.Sprintf(" within %v", time.Duration(s.Timeout))
	late := ""
	if !m.present() {
		late = "did not announce itself" + within
		if m.Failure != "" && len(m.Ended) > 0 {
			late = "did not come back" + within + " (" + m.Ended[len(m.Ended)-1].End + ")"
		}
	}
	for _, in := range slices.Clone(m.Instances) {
		if in.Told > in.Done && (m.Plain || m.Round != 0) {
			if late = "did not " + string(m.action(in.Told)) + within; m.Plain {
				late = "was not ready" + within
			}
			m.end(in, "it "+late)
		}
	}
	if late != "" {
		s.fault(m, late)
	}
}

// schedule sets the deadlines that are missing, and finds the first of all.
func (s *Stack) schedule(now time.Time) {
	s.wake = time.Time{}
	if s.Failed {
		return
	}
	keep := func(due *time.Time) {
		if due.IsZero() {
			*due = now.Add(time.Duration(s.Timeout))
		}
		s.wakeBy(*due)
	}
	for _, r := range s.Rounds {
		keep(&r.due)
	}
	for _, m := range s.Members {
		if m.standing == free && (m.Expected || m.Plain && m.joining()) {
			keep(&m.due)
		} else {
			m.due = time.Time{}
		}
		for _, in := range m.Instances {
			if in.open == 0 {
				s.wakeBy(s.silentAt(in))
			}
		}
	}
}
