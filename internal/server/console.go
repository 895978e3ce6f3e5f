package server

import (
	"context"
	"net/http"

	"github.com/segno-flow/segno/internal/console"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/internal/queuehistory"
	"github.com/segno-flow/segno/protocol"
)

// openConsole returns the console's pages, and samples the queues for its charts.
func (s *Server) openConsole() []pages.Route {
	history := queuehistory.New(s.node, s.records)
	s.chores.start(func(ctx context.Context) { history.Keep(ctx, s.log) })
	return console.Routes(console.Config{
		Service: s.checked, Insight: s.node, Queues: history, Operations: s.Operations(), Scheduler: s.scheduler,
		RevokeLinks: s.desk.RevokeLinks,
		Link: func(r *http.Request, run protocol.RunID) (*protocol.Link, error) {
			return s.desk.LinkAt(r.Context(), s.accounts.Origin(r), protocol.LinkRequest{Run: run})
		},
	})
}

// Insight tells callers in this process where the work stands.
func (s *Server) Insight() protocol.Insight { return s.node }
