// Package otlp sends the spans of runs and executions to an OpenTelemetry collector. Pass an [Exporter] as Spans in
// segno.Options, and close it after the engine.
package otlp

import (
	"cmp"
	"context"
	"encoding/binary"
	"log/slog"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/segno-flow/segno/protocol"
)

const (
	queueSize     = 32 << 10 // spans, past which new ones are dropped
	batchSize     = 2 << 10
	batchDelay    = time.Second
	uploadTimeout = 30 * time.Second // for a batch, with its retries
	closeTimeout  = 3 * time.Second
	complainEvery = time.Minute
)

// Exporter is a [protocol.SpanExporter]. It sends in the background, and drops what a collector doesn't take in time.
type Exporter struct {
	client   otlptrace.Client
	resource *resourcepb.Resource
	sample   float64
	log      *slog.Logger

	queue      chan protocol.Span
	dropped    atomic.Int64 // since the last complaint
	complained time.Time
	cause      error // of the latest upload that failed

	finish, abort context.CancelFunc
	stopped       chan struct{}
}

var _ protocol.SpanExporter = (*Exporter)(nil)

// Open fails only for wrong settings: a collector that is down is reached later. The context covers only the opening.
func Open(ctx context.Context, options Options) (*Exporter, error) {
	e := &Exporter{log: cmp.Or(options.Log, slog.Default()), queue: make(chan protocol.Span, queueSize), stopped: make(chan struct{})}
	var err error
	if e.sample, err = options.sample(); err != nil {
		return nil, err
	}
	if e.resource, err = describeProcess(ctx); err != nil {
		return nil, err
	}
	if e.client, err = options.client(); err != nil {
		return nil, err
	}
	if err := e.client.Start(ctx); err != nil {
		return nil, err
	}
	var sending, gathering context.Context
	sending, e.abort = context.WithCancel(context.Background())
	gathering, e.finish = context.WithCancel(sending)
	go e.run(sending, gathering.Done())
	return e, nil
}

// Samples implements [protocol.SpanExporter].
func (e *Exporter) Samples(traceID [16]byte) bool {
	return float64(binary.BigEndian.Uint64(traceID[8:])>>11)/(1<<53) < e.sample
}

// Export implements [protocol.SpanExporter].
func (e *Exporter) Export(span protocol.Span) {
	select {
	case e.queue <- span:
	default:
		e.dropped.Add(1)
	}
}

// Close sends the spans that are left, for up to three seconds.
func (e *Exporter) Close() {
	defer e.abort()
	defer time.AfterFunc(closeTimeout, e.abort).Stop()
	e.finish()
	<-e.stopped
}

func (e *Exporter) run(ctx context.Context, finish <-chan struct{}) {
	defer close(e.stopped)
	var batch []*tracepb.Span
	for tick := time.Tick(batchDelay); ; {
		select {
		case span := <-e.queue:
			if batch = append(batch, convert(&span)); len(batch) < batchSize {
				continue
			}
		case <-tick:
		case <-finish:
			if len(e.queue) > 0 && ctx.Err() == nil {
				continue
			}
			e.upload(ctx, batch)
			e.dropped.Add(int64(len(e.queue)))
			e.complain()
			_ = e.client.Stop(ctx) // nothing is left to lose
			return
		}
		e.upload(ctx, batch)
		batch = nil
		if time.Since(e.complained) >= complainEvery {
			e.complain()
		}
	}
}

func (e *Exporter) upload(ctx context.Context, batch []*tracepb.Span) {
	if len(batch) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	spans := &tracepb.ResourceSpans{Resource: e.resource, ScopeSpans: []*tracepb.ScopeSpans{{Scope: scope, Spans: batch}}}
	if err := e.client.UploadTraces(ctx, []*tracepb.ResourceSpans{spans}); err != nil {
		e.cause = err
		e.dropped.Add(int64(len(batch)))
	}
}

func (e *Exporter) complain() {
	if dropped := e.dropped.Swap(0); dropped > 0 {
		e.log.Warn("spans were dropped, because the OpenTelemetry collector is down or too slow", "spans", dropped, "error", e.cause)
		e.complained, e.cause = time.Now(), nil
	}
}
