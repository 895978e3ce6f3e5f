package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/segno-flow/segno/protocol"
)

// do runs a claim's handler, and hands on a result however that ends: even by a panic or runtime.Goexit.
func (s *shift) do(ctx context.Context, claim *protocol.Claim, finish func(protocol.Result)) {
	result := protocol.Result{Token: claim.Token}
	returned := false
	defer func() {
		if !returned {
			result.Error = s.panicked(claim, recover())
		}
		finish(result)
	}()
	if output, err := s.handle(ctx, claim); err != nil {
		result.Error = failureOf(explained(ctx, err))
	} else if len(output) > maxBatchBytes {
		result.Error = tooLarge(output)
	} else if len(output) > 0 {
		result.Output = output
	}
	returned = true
}

func (s *shift) handle(ctx context.Context, claim *protocol.Claim) (protocol.JSON, error) {
	if string(claim.Previous) == "null" {
		claim.Previous = nil
	}
	name, _ := protocol.SplitTask(claim.Task)
	for _, task := range [...]string{name, ""} {
		if handle, ok := s.handlers[route{claim.Queue, task}]; ok {
			return handle(protocol.WithTrace(ctx, protocol.Trace{Parent: claim.TraceParent, State: claim.TraceState}), claim)
		}
	}
	message := fmt.Sprintf("worker %s serves queue %s, but has no handler for %s", s.Name, claim.Queue, claim.Task)
	return nil, &protocol.Failure{Code: CodeNoHandler, Message: message}
}

// explained puts the cause in the history, where "context canceled" would say nothing.
func explained(ctx context.Context, err error) error {
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return fmt.Errorf("%w: %w", err, context.Cause(ctx))
	}
	return err
}

func (s *shift) panicked(claim *protocol.Claim, value any) *protocol.Failure {
	if value == nil {
		value = "the handler ended its goroutine"
	}
	s.Log.Error("a handler panicked", "run", claim.Run, "task", claim.Task, "panic", value, "stack", string(debug.Stack()))
	return &protocol.Failure{Code: CodePanic, Message: clip(fmt.Sprint(value), maxMessage)}
}

func tooLarge(output protocol.JSON) *protocol.Failure {
	message := fmt.Sprintf("the output has %d bytes, which is more than the server takes", len(output))
	return &protocol.Failure{Code: protocol.CodeInvalidOutput, Message: message}
}
