package server

import (
	"github.com/segno-flow/segno/internal/accounts"
	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// access is what decides who may do what.
type access struct {
	accounts *accounts.Accounts
	guard    *auth.Guard
	checked  protocol.Service // for the API and the pages
}

// openAccess needs the node to be open.
func (s *Server) openAccess(secret []byte, config Config) {
	_, shared := s.store.(store.Shared)
	signer := auth.NewSigner(secret)
	s.accounts = accounts.Open(accounts.Config{
		Records: s.records, Shared: shared, Signer: signer, AdminToken: s.token, PublicURL: config.PublicURL,
	})
	s.guard, s.checked = auth.NewGuard(signer, s.accounts), auth.Checked(s.node)
}

// Tokens returns the named tokens for callers in this process.
func (s *Server) Tokens() protocol.TokenStore { return s.accounts }

// Signer issues the tokens of customers' links and of stacks' members.
func (s *Server) Signer() *auth.Signer { return s.guard.Signer }
