package server

import (
	"github.com/segno-flow/segno/internal/coordinator"
	"github.com/segno-flow/segno/protocol"
)

// openCoordinator needs the records and the guard.
func (s *Server) openCoordinator() {
	s.coordinator = coordinator.Open(coordinator.Config{Records: s.records, Sign: s.Signer().Member, Log: s.log})
	s.node.AdoptServicesWith(s.coordinator.Directory().Adopt)
}

// Coordinator returns the stacks for callers in this process.
func (s *Server) Coordinator() protocol.Coordinator { return s.coordinator }
