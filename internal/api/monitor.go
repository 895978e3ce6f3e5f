package api

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/protocol"
)

// Monitor counts refusals, and serves the metrics.
type Monitor interface {
	http.Handler
	Refused(limit string)
}

func (a *api) monitorRoutes() []route {
	if a.Monitor == nil {
		return nil
	}
	return []route{{
		method: http.MethodGet, path: "/metrics", id: "getMetrics", summary: "Read this node's metrics in the Prometheus format",
		answer: reflect.TypeFor[string](), answerType: "text/plain", access: auth.Readers,
		serve: func(r *request) (any, error) {
			a.Monitor.ServeHTTP(r.writer, r.http)
			return nil, nil
		},
	}}
}

// traced adds the caller's trace context, unless middleware of an embedding program has read it already.
func traced(ctx context.Context, header http.Header) context.Context {
	parents := header["Traceparent"]
	if len(parents) != 1 || protocol.TraceOf(ctx).Parent != "" {
		return ctx
	}
	return protocol.WithTrace(ctx, protocol.Trace{Parent: parents[0], State: strings.Join(header["Tracestate"], ",")})
}
