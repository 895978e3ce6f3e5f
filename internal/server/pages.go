package server

import (
	"github.com/segno-flow/segno/internal/pages"
)

// openPages returns the site with the pages of every feature.
func (s *Server) openPages() *pages.Site {
	site := pages.New(pages.Config{Guard: s.guard, Runs: s.node, Log: s.log})
	site.Add(s.loginRoutes()...)
	site.Add(s.openConsole()...)
	return site
}

// Pages lists the routes of the pages.
func (s *Server) Pages() []pages.Route { return s.site.Routes() }
