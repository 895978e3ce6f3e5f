package protocol

import "time"

// SpanExporter takes a span for each run and each execution of a task. Package adapter/otlp has one for
// OpenTelemetry. The engine waits for both methods, so they must never block.
type SpanExporter interface {
	// Samples decides for a run that was started without a trace context. It is asked again and again, on every
	// node, and must always give the same answer for the same id.
	Samples(traceID [16]byte) bool
	// Export is given a sampled span once its end is committed.
	Export(Span)
}

// Span is a run or an execution that has ended. It holds no payload and no error's message.
type Span struct {
	TraceID    [16]byte
	ID, Parent [8]byte // the root of a trace has the zero Parent
	TraceState string
	Start, End time.Time

	Run     RunID
	Flow    string
	Version int
	Status  string // a [RunStatus], or an execution's [TaskStatus]
	Code    string // of its failure

	Task     string // empty for a run
	Queue    string // empty for a run, and for a task that a person answers
	Attempts int
}
