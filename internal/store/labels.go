package store

import "github.com/segno-flow/segno/protocol"

// Label is one label of a run, with a copy of all else that runs are searched by, so that one index serves a search.
type Label struct {
	Run  protocol.RunID
	Pair string // like tier=gold

	Flow    string
	Status  protocol.RunStatus
	Started int64
}
