package main

import (
	"context"
	"log/slog"

	"github.com/segno-flow/segno/adapter/otlp"
	"github.com/segno-flow/segno/internal/server"
	"github.com/segno-flow/segno/protocol"
)

// spanExporter returns a nil exporter unless a flag, the file or the environment names a collector.
func spanExporter(ctx context.Context, settings server.OTLP, log *slog.Logger) (_ protocol.SpanExporter, stop func(), err error) {
	if settings.Endpoint == "" && !otlp.Configured() {
		return nil, func() {}, nil
	}
	exporter, err := otlp.Open(ctx, otlp.Options{
		Endpoint: settings.Endpoint, Protocol: settings.Protocol, Headers: settings.Headers, Sample: settings.Sample, Log: log,
	})
	if err != nil {
		return nil, nil, err
	}
	log.Info("sending spans to an OpenTelemetry collector")
	return exporter, exporter.Close, nil
}
