package otlp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
)

// Options say where spans go. What they leave out comes from the standard OTEL_EXPORTER_OTLP_* variables.
type Options struct {
	// Endpoint is the collector's URL, like http://127.0.0.1:4318. Over HTTP, /v1/traces is added unless it is there.
	Endpoint string
	// Protocol is http/protobuf, the default, or grpc.
	Protocol string
	// Headers are sent with each request.
	Headers map[string]string
	// Sample is the share, from 0 to 1, of the runs started without a trace context that are traced. By default it
	// is what OTEL_TRACES_SAMPLER says, or all.
	Sample *float64
	// Log is [slog.Default] by default.
	Log *slog.Logger
}

// Configured reports whether the environment names a collector, and doesn't switch traces off.
func Configured() bool {
	off := strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || !strings.Contains(cmp.Or(os.Getenv("OTEL_TRACES_EXPORTER"), "otlp"), "otlp")
	return !off && variable("ENDPOINT") != ""
}

func variable(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

func (o Options) client() (otlptrace.Client, error) {
	endpoint, err := url.Parse(cmp.Or(o.Endpoint, variable("ENDPOINT")))
	if err != nil || endpoint.Host == "" || endpoint.User != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the OTLP endpoint must be a URL like http://127.0.0.1:4318, with no login: put that in the headers")
	}
	switch protocol := cmp.Or(o.Protocol, variable("PROTOCOL"), "http/protobuf"); protocol {
	case "http/protobuf":
		const path = "/v1/traces"
		endpoint.Path = strings.TrimSuffix(strings.TrimSuffix(endpoint.Path, "/"), path) + path
		return otlptracehttp.NewClient(given(o, otlptracehttp.WithEndpointURL(endpoint.String()), otlptracehttp.WithHeaders(o.Headers))...), nil
	case "grpc":
		return otlptracegrpc.NewClient(given(o, otlptracegrpc.WithEndpointURL(endpoint.String()), otlptracegrpc.WithHeaders(o.Headers))...), nil
	default:
		return nil, fmt.Errorf("the OTLP protocol is %q, but must be http/protobuf or grpc", protocol)
	}
}

// given keeps the library's options for what is set, so that it reads the rest from the environment.
func given[Option any](o Options, endpoint, headers Option) (options []Option) {
	if o.Endpoint != "" {
		options = append(options, endpoint)
	}
	if len(o.Headers) > 0 {
		options = append(options, headers)
	}
	return options
}

func (o Options) sample() (share float64, err error) {
	switch sampler := strings.ToLower(os.Getenv("OTEL_TRACES_SAMPLER")); {
	case o.Sample != nil:
		share = *o.Sample
	case strings.HasSuffix(sampler, "always_off"):
		return 0, nil
	case strings.HasSuffix(sampler, "traceidratio"):
		text := cmp.Or(os.Getenv("OTEL_TRACES_SAMPLER_ARG"), "1")
		if share, err = strconv.ParseFloat(text, 64); err != nil {
			return 0, fmt.Errorf("OTEL_TRACES_SAMPLER_ARG is %q, but must be a number from 0 to 1", text)
		}
	default:
		return 1, nil
	}
	if share >= 0 && share <= 1 {
		return share, nil
	}
	return 0, fmt.Errorf("the share of runs to sample is %v, but must be from 0 to 1", share)
}
