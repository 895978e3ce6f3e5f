package engine

import (
	"context"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// PauseCall holds a run where it is.
func PauseCall(id protocol.RunID, actor string) *RunCall {
	return commandCall(id, actor, (*machine.Turn).Pause)
}

// ContinueCall ends a run's pause.
func ContinueCall(id protocol.RunID, actor string) *RunCall {
	return commandCall(id, actor, (*machine.Turn).Continue)
}

// OverrideCall gives a system task its output.
func OverrideCall(req protocol.CompleteRequest, actor string) (*RunCall, error) {
	r := commandCall(req.Run, actor, func(t *machine.Turn) error { return t.Override(req) })
	r.size = len(req.Output)
	return r, checkPayload("output", req.Output)
}

// Pause is part of [protocol.Operations].
func (e *Engine) Pause(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	return e.command(ctx, PauseCall(id, protocol.Actor(ctx)), 0)
}

// Continue is part of [protocol.Operations].
func (e *Engine) Continue(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	return e.command(ctx, ContinueCall(id, protocol.Actor(ctx)), 0)
}

// Override is part of [protocol.Operations].
func (e *Engine) Override(ctx context.Context, req protocol.CompleteRequest) (*protocol.Run, error) {
	call, err := OverrideCall(req, protocol.Actor(ctx))
	if err != nil {
		return nil, err
	}
	return e.command(ctx, call, 0)
}
