package engine

import (
	"context"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// RevokeLinksCall ends the customer's links that were made for a run so far.
func RevokeLinksCall(id protocol.RunID, actor string) *RunCall {
	return commandCall(id, actor, (*machine.Turn).RevokeLinks)
}

// RevokeLinks makes a [RevokeLinksCall].
func (e *Engine) RevokeLinks(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	return e.command(ctx, RevokeLinksCall(id, protocol.Actor(ctx)), 0)
}
