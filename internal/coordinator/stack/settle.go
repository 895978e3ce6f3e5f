package stack

import (
	"slices"
	"time"
)

// Settle draws the consequences of what has happened and of the time. It reports whether that may have changed the
// orders of others than those who reported.
func (s *Stack) Settle(now time.Time) bool {
	if reached(s.wake, now) && !s.Failed {
		s.expire(now)
		s.schedule(now)
	}
	if !s.unsettled {
		return false
	}
	s.settle(now)
	return true
}

func (s *Stack) settle(now time.Time) {
	for s.unsettled = true; s.unsettled; {
		s.unsettled = false
		s.judge()
		if !s.Failed {
			s.release()
		}
		if !s.Failed && !s.unsettled {
			s.admit()
		}
		s.enrol()
		if !s.Failed && !s.unsettled {
			s.advance()
		}
	}
	if !s.Started && !s.Failed && len(s.Rounds) == 0 && !slices.ContainsFunc(s.Members, (*member).underWay) {
		s.Started = true
		s.Version++
	}
	s.secluded = len(s.Rounds) == 1 && !slices.ContainsFunc(s.Members, func(m *member) bool {
		return len(m.Needs) > 0 && (m.Round == 0 || m.running() && s.Rounds[m.Round].Phase < consume)
	})
	s.schedule(now)
}

func (m *member) underWay() bool { return m.Expected || m.joining() && m.standing != standby }

// release takes out of the barriers those who can't start, so that they hold up nobody.
func (s *Stack) release() {
	for _, m := range s.Members {
		round, expected, failure := m.Round, m.Expected, m.Failure
		switch {
		case m.standing == standby, m.Plain && m.count(run) >= m.Want:
			m.Round, m.Expected = 0, false
		case m.standing == blocked && m.Round != 0:
			m.Round, m.Expected = 0, !s.Started
		}
		if m.count(run) >= m.replicas() {
			m.Failure = ""
		}
		if m.Round != round || m.Expected != expected || m.Failure != failure {
			s.changed()
		}
	}
}

func (m *member) gathers() bool { return m.Expected && !m.Plain && m.standing == free }

// admit forms a round of those who gather, once all have come, and of the latecomers whose providers are there.
func (s *Stack) admit() {
	s.absent = 0
	for _, m := range s.Members {
		if m.gathers() && !m.present() {
			s.absent++
		}
	}
	ready := func(m *member) bool {
		if m.Expected {
			return m.gathers() && s.absent == 0
		}
		return !m.Plain && m.Round == 0 && m.standing == free && m.joining()
	}
	s.viable(func(m *member) bool { return m.Round != 0 || ready(m) })
	number := s.LastRound + 1
	for _, m := range s.Members {
		if ready(m) && m.supplied() {
			if !m.Expected {
				m.Want = 1
			}
			m.Round, m.Expected, s.LastRound = number, false, number
		}
	}
	if s.LastRound == number {
		s.Rounds[number] = &round{Phase: subscribe}
		s.changed()
	}
}

func (s *Stack) enrol() {
	for _, r := range s.Rounds {
		r.members = r.members[:0]
	}
	for _, m := range s.Members {
		if r := s.Rounds[m.Round]; r != nil {
			r.members = append(r.members, m)
		}
	}
}

// advance opens the barriers that all have reached, and gives the orders that are due.
func (s *Stack) advance() {
	for number, r := range s.Rounds {
		for r.countLagging(); r.lagging == 0 && r.Phase < run; r.countLagging() {
			r.Phase, r.due = r.Phase+1, time.Time{}
			s.Version++
		}
		if r.Phase == run {
			for _, m := range r.members {
				m.Round = 0
			}
			delete(s.Rounds, number)
			s.changed()
		}
	}
	for _, m := range s.Members {
		r := s.Rounds[m.Round]
		for _, in := range m.Instances {
			if next := m.after(in.Done); next > in.Told && (m.Plain || r != nil && next <= r.Phase) && s.served(m, next) {
				in.Told = next
				s.Version++
			}
		}
	}
}

func (r *round) countLagging() {
	r.lagging = 0
	for _, m := range r.members {
		if !m.passed(min(r.Phase, consume)) {
			r.lagging++
		}
	}
}
