package server

import (
	"context"
	"sync"

	"github.com/segno-flow/segno/internal/console"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/internal/queuehistory"
	"github.com/segno-flow/segno/protocol"
)

// openConsole returns the console's pages, and samples the queues for its charts until stopSampling.
func (s *Server) openConsole() []pages.Route {
	history := queuehistory.New(s.node, s.records)
	ctx, cancel := context.WithCancel(context.Background())
	var sampling sync.WaitGroup
	sampling.Go(func() { history.Keep(ctx, s.log) })
	s.stopSampling = func() {
		cancel()
		sampling.Wait()
	}
	return console.Routes(console.Config{Service: s.checked, Insight: s.node, Queues: history})
}

// Insight tells callers in this process where the work stands.
func (s *Server) Insight() protocol.Insight { return s.node }
