// Package otlptest gives tests an OpenTelemetry collector that decodes what it is sent, over HTTP or gRPC.
package otlptest

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

// Collector listens on loopback until its test ends.
type Collector struct {
	collectorpb.UnimplementedTraceServiceServer
	URL, GRPCURL string

	lock  sync.Mutex
	spans []Span
}

// Span is a span as it arrived.
type Span struct {
	*tracepb.Span
	Service, Authorization string
}

// Start starts a collector.
func Start(t testing.TB) *Collector {
	c := &Collector{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", func(w http.ResponseWriter, r *http.Request) {
		var export collectorpb.ExportTraceServiceRequest
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Header.Get("Content-Type") != "application/x-protobuf" || proto.Unmarshal(body, &export) != nil {
			http.Error(w, "this is not OTLP", http.StatusBadRequest)
			return
		}
		c.keep(&export, r.Header.Get("Authorization"))
	})
	overHTTP := httptest.NewServer(mux)
	t.Cleanup(overHTTP.Close)

	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	overGRPC := grpc.NewServer()
	collectorpb.RegisterTraceServiceServer(overGRPC, c)
	go func() { _ = overGRPC.Serve(socket) }()
	t.Cleanup(overGRPC.Stop)
	c.URL, c.GRPCURL = overHTTP.URL, "http://"+socket.Addr().String()
	return c
}

// Export implements the gRPC service.
func (c *Collector) Export(ctx context.Context, export *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.keep(export, strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ","))
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

func (c *Collector) keep(export *collectorpb.ExportTraceServiceRequest, authorization string) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, resource := range export.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				c.spans = append(c.spans, Span{span, text(resource.GetResource().GetAttributes(), "service.name"), authorization})
			}
		}
	}
}

// Spans returns those that have arrived.
func (c *Collector) Spans() []Span {
	c.lock.Lock()
	defer c.lock.Unlock()
	return slices.Clone(c.spans)
}

// Attribute returns the text of one of a span's attributes, or "".
func (s Span) Attribute(key string) string { return text(s.GetAttributes(), key) }

func text(attributes []*commonpb.KeyValue, key string) string {
	for _, attribute := range attributes {
		if attribute.GetKey() == key {
			return attribute.GetValue().GetStringValue()
		}
	}
	return ""
}
