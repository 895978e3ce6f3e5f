package simulator

import (
	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

// revokeLinks writes to a run in any state, and must disturb nothing.
func revokeLinks(r *record) *command {
	return &command{
		what:     "revoke links",
		call:     func(actor string) (*engine.RunCall, error) { return engine.RevokeLinksCall(r.id, actor), nil },
		evidence: func(r *record) bool { return r.latest[protocol.EventLinksRevoked] > 0 },
	}
}
