package protocol

import "context"

// Trace is a W3C trace context: the values of the headers traceparent and tracestate.
type Trace struct{ Parent, State string }

type traceKey struct{}

// WithTrace says which trace a call belongs to. A run keeps that of its start, and passes it on with each task.
func WithTrace(ctx context.Context, trace Trace) context.Context {
	return context.WithValue(ctx, traceKey{}, trace)
}

// TraceOf returns what [WithTrace] set, or the zero Trace.
func TraceOf(ctx context.Context) Trace {
	trace, _ := ctx.Value(traceKey{}).(Trace)
	return trace
}
