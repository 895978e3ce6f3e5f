package rules

import (
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/target"
)

// Graph maps a package again, with the ids that it was given, and returns its rows as far as they get.
func (s *Session) Graph(records []pack.Raw, given []ID) ([]*audit.Row, error) {
	ids := s.IDs
	s.graph, s.IDs = &graph{}, IDs{Reserve: ids.Reserve}
	defer func() { s.graph, s.IDs = nil, ids }()
	s.IDs.Remember(given)
	_, err := s.Map(records, target.NewLoad(s.Tables))
	return s.graph.top, err
}
