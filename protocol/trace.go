package protocol

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Trace is a W3C trace context: the values of the headers traceparent and tracestate.
type Trace struct{ Parent, State string }

// MaxTraceState is how many bytes of a tracestate are kept. A longer one loses its last entries.
const MaxTraceState = 512

const parentHeader, stateHeader = "traceparent", "tracestate"

// WithTrace says which trace a call belongs to. A run keeps that of its start, and passes it on with each task.
// A Parent that is not valid is ignored, and so is such a State.
//
// The trace is kept where OpenTelemetry looks for it, so a span that is started from the context is its child.
func WithTrace(ctx context.Context, t Trace) context.Context {
	if t.Parent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{parentHeader: t.Parent, stateHeader: t.State})
}

// TraceOf returns what [WithTrace] set or OpenTelemetry's current span, whichever came last, or the zero Trace.
func TraceOf(ctx context.Context) Trace {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return Trace{}
	}
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, headers)
	state := headers[stateHeader]
	if len(state) > MaxTraceState {
		state = state[:max(strings.LastIndexByte(state[:MaxTraceState+1], ','), 0)]
	}
	return Trace{headers[parentHeader], state}
}
