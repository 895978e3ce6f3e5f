package engine

import (
	"cmp"
	"context"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// SignalCall tells a run of an event from outside.
func SignalCall(req protocol.SignalRequest, actor string) (*RunCall, error) {
	r := commandCall(req.Run, actor, func(t *machine.Turn) error { return t.Signal(req) })
	r.size = len(req.Output)
	return r, cmp.Or(checkName("id", req.ID), checkPayload("output", req.Output))
}

// Signal implements [protocol.Service].
func (e *Engine) Signal(ctx context.Context, req protocol.SignalRequest) (*protocol.Run, error) {
	call, err := SignalCall(req, protocol.Actor(ctx))
	if err != nil {
		return nil, err
	}
	return e.command(ctx, call, 0)
}
