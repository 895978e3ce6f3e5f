package engine

import (
	"context"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// Attach notes in a run that someone has uploaded a file.
func (e *Engine) Attach(ctx context.Context, id protocol.RunID, upload protocol.Upload) (*protocol.Run, error) {
	return e.command(ctx, commandCall(id, protocol.Actor(ctx), func(t *machine.Turn) error { return t.Attach(upload) }), 0)
}
