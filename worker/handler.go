package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/segno-flow/segno/protocol"
)

// Task is one attempt at a task, with its input decoded. From the claim come Run, Task (its name), Queue, Attempt,
// Reason, IdempotencyKey, Undoes and Previous, which is nil if there is no earlier output.
type Task[In any] struct {
	protocol.Claim
	Input In
}

// DecodePrevious decodes the task's earlier output into v, and reports whether there was one.
func (t Task[In]) DecodePrevious(v any) (bool, error) {
	if len(t.Previous) == 0 {
		return false, nil
	}
	return true, unmarshal(t.Previous, v)
}

// Undo is the input of a compensating task that has no input expression of its own.
type Undo[In, Out any] struct {
	Input  In     `json:"input"`  // what the task to undo was given
	Output *Out   `json:"output"` // nil if its outcome is unknown
	Undoes string `json:"undoes"` // its idempotency key
}

// Handler does a task. In and Out are read and written as encoding/json would, except that a number decoded into
// an interface is a json.Number. [protocol.JSON] passes through untouched.
//
// An error or a panic fails the attempt, which is then retried; return [Final] or a [*protocol.Failure] to say more.
// The context ends when the result is no longer wanted. What the handler returns then is still reported.
// It carries the run's trace, for [protocol.TraceOf], for a client's calls and for OpenTelemetry.
type Handler[In, Out any] func(ctx context.Context, task Task[In]) (Out, error)

// The codes of the failures that a worker reports by itself.
const (
	CodePanic        = "PANIC"
	CodeInvalidInput = "INVALID_INPUT" // the input doesn't fit the handler's type; final
	CodeNoHandler    = "NO_HANDLER"
)

// Final returns an error that fails the task with no retry. It promises that the attempt had no effect, so nothing
// is compensated for it. A flow can branch on the code.
func Final(code, format string, args ...any) error {
	return &protocol.Failure{Code: code, Message: fmt.Sprintf(format, args...), Final: true}
}

// Handle registers the handler for the tasks of a queue. It panics if the queue has one already.
func Handle[In, Out any](w *Worker, queue string, handle Handler[In, Out]) {
	HandleTask(w, queue, "", handle)
}

// HandleTask registers the handler for the tasks of one name in a queue, ahead of any that [Handle] registers.
// The worker claims all tasks of the queue, and fails the attempts that it has no handler for.
func HandleTask[In, Out any](w *Worker, queue, task string, handle Handler[In, Out]) {
	at := route{queue, task}
	if _, taken := w.handlers[at]; taken {
		panic(fmt.Sprintf("worker: queue %q has two handlers for the same tasks (%q)", queue, task))
	}
	w.handlers[at] = func(ctx context.Context, claim *protocol.Claim) (protocol.JSON, error) {
		input, err := decode[In](claim.Input)
		if err != nil {
			return nil, Final(CodeInvalidInput, "the input of %s doesn't fit its handler: %v", claim.Task, err)
		}
		output, err := handle(ctx, Task[In]{Claim: *claim, Input: input})
		if err != nil {
			return nil, err
		}
		return encode(output)
	}
}

// route picks a handler. Without a task it stands for the whole queue.
type route struct{ queue, task string }

type handler func(context.Context, *protocol.Claim) (protocol.JSON, error)

const maxMessage = 8 << 10

// failureOf keeps the code and finality of a wrapped Failure, and the words of whatever wraps it.
func failureOf(err error) *protocol.Failure {
	failure := protocol.Failure{Message: err.Error()}
	if inner, ok := errors.AsType[*protocol.Failure](err); ok {
		message := strings.Replace(failure.Message, inner.Error(), inner.Message, 1)
		failure = *inner
		failure.Message = message
	}
	failure.Code = clip(failure.Code, protocol.MaxKey)
	failure.Message = clip(failure.Message, maxMessage)
	return &failure
}

func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD")
}
