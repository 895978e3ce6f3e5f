package otlp

import (
	"cmp"
	"context"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/segno-flow/segno/protocol"
)

var scope = &commonpb.InstrumentationScope{Name: "github.com/segno-flow/segno"}

func describeProcess(ctx context.Context) (*resourcepb.Resource, error) {
	found, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "segno")), resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	described := &resourcepb.Resource{}
	for _, a := range found.Attributes() {
		described.Attributes = append(described.Attributes, text(string(a.Key), a.Value.AsString()))
	}
	return described, nil
}

func convert(s *protocol.Span) *tracepb.Span {
	span := &tracepb.Span{
		TraceId: s.TraceID[:], SpanId: s.ID[:], TraceState: s.TraceState, Name: cmp.Or(s.Task, s.Flow), Kind: tracepb.Span_SPAN_KIND_INTERNAL,
		StartTimeUnixNano: uint64(s.Start.UnixNano()), EndTimeUnixNano: uint64(s.End.UnixNano()),
		Attributes: []*commonpb.KeyValue{
			text("segno.run", s.Run.String()), text("segno.flow", s.Flow), number("segno.version", s.Version), text("segno.status", s.Status),
		},
	}
	if s.Parent != [8]byte{} {
		span.ParentSpanId = s.Parent[:]
	}
	if s.Task != "" {
		span.Attributes = append(span.Attributes, text("segno.task", s.Task))
	}
	if s.Queue != "" {
		span.Attributes = append(span.Attributes, text("segno.queue", s.Queue), number("segno.attempts", s.Attempts))
	}
	if s.Status == string(protocol.Failed) || s.Status == string(protocol.TaskTimedOut) {
		code := cmp.Or(s.Code, s.Status)
		span.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: code}
		span.Attributes = append(span.Attributes, text("error.type", code))
	}
	return span
}

func text(key, value string) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: value}}}
}

func number(key string, value int) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: int64(value)}}}
}
