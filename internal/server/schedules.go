package server

import (
	"github.com/segno-flow/segno/internal/schedule"
	"github.com/segno-flow/segno/protocol"
)

// Scheduler returns the schedules, for callers in this process.
func (s *Server) Scheduler() protocol.Scheduler { return s.scheduler }

func (s *Server) startScheduler() {
	s.scheduler = schedule.New(s.node, s.records, s.log)
	s.chores.start(s.scheduler.Run)
}
