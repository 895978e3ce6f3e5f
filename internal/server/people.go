package server

import (
	"context"

	"github.com/segno-flow/segno/internal/desk"
	"github.com/segno-flow/segno/protocol"
)

// openDesk needs the access to be open.
func (s *Server) openDesk() {
	s.desk = desk.New(desk.Config{Engine: s.node, Checked: s.checked, Data: s.data.Store, Signer: s.guard.Signer, Staff: s.accounts})
}

// Inbox returns the tasks of staff for callers in this process.
func (s *Server) Inbox() protocol.Inbox { return s.node }

// Link implements [protocol.Links] for callers in this process.
func (s *Server) Link(ctx context.Context, req protocol.LinkRequest) (*protocol.Link, error) {
	origin := s.accounts.Origin(nil)
	if origin == "" {
		return nil, protocol.Errorf(protocol.Conflict, "the server has no address for a link: call Listen, or set PublicURL")
	}
	return s.desk.Issue(ctx, origin, req)
}

// RevokeLinks implements [protocol.Links] for callers in this process.
func (s *Server) RevokeLinks(ctx context.Context, run protocol.RunID) error {
	return s.desk.Revoke(ctx, run)
}
