package engine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"

	"go.opentelemetry.io/otel/trace"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// No span is kept open. Its ids follow from what a run stores anyway, so whichever node sees its end can make it.

// derive gives the bits for the ids of what an event began. Event 0 stands for the run.
func derive(run *machine.Run, event machine.Seq) [sha256.Size]byte {
	var seed [20]byte
	binary.BigEndian.PutUint64(seed[:], run.Nonce)
	binary.BigEndian.PutUint64(seed[8:], uint64(run.ID))
	binary.BigEndian.PutUint32(seed[16:], uint32(event))
	return sha256.Sum256(seed[:])
}

func spanID(run *machine.Run, event machine.Seq) trace.SpanID {
	bits := derive(run, event)
	return trace.SpanID(bits[:8])
}

// parentOf returns the span under which a run hangs. If its start named none, that has a new trace and no span id.
func (c *Core) parentOf(run *machine.Run) trace.SpanContext {
	if parent := trace.SpanContextFromContext(protocol.WithTrace(context.Background(), run.Trace)); parent.IsValid() {
		return parent
	}
	bits := derive(run, 0)
	id := trace.TraceID(bits[16:])
	return trace.NewSpanContext(trace.SpanContextConfig{TraceID: id, TraceFlags: trace.TraceFlags(0).WithSampled(c.config.Spans.Samples(id))})
}

// traceClaim puts the work on a task under the span of its execution. A notice has none, and goes under the run's.
func (c *Core) traceClaim(claim *protocol.Claim, run *machine.Run, node flow.NodeID) {
	if c.config.Spans == nil {
		return
	}
	opened := run.Opened(node)
	if claim.Task == protocol.NoticeTask {
		opened = 0
	}
	claim.TraceParent = c.traceParent(run, opened)
}

// traceParent names the span of what an event began.
func (c *Core) traceParent(run *machine.Run, opened machine.Seq) string {
	parent := c.parentOf(run)
	return "00-" + parent.TraceID().String() + "-" + spanID(run, opened).String() + "-" + parent.TraceFlags().String()
}

func (c *Core) exportSpan(f *Fact) {
	parent := c.parentOf(f.run)
	if !parent.IsSampled() {
		return
	}
	end := c.now.Clock()
	span := protocol.Span{
		TraceID: parent.TraceID(), ID: spanID(f.run, f.opened), Parent: parent.SpanID(), TraceState: f.run.Trace.State,
		Start: end.Add(-f.Took), End: end, Run: f.run.ID, Flow: f.Flow, Version: f.run.Version, Status: f.Status, Code: f.code,
	}
	if f.opened != 0 {
		span.Parent = spanID(f.run, 0)
	}
	if f.Kind == ExecutionEnded {
		span.Task, span.Queue, span.Attempts = f.run.TaskName(f.node), f.Queue, int(f.attempt)
	}
	c.config.Spans.Export(span)
}
