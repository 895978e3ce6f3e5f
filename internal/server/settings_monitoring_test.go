package server

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheSettingsOfLogAndSpans(t *testing.T) {
	t.Setenv("COLLECTOR_TOKEN", "key")
	const text = `
log: {format: JSON, level: Warn}
otlp:
  endpoint: http://127.0.0.1:4317
  protocol: grpc
  sample: 0
  headers:
    Authorization: Bearer ${COLLECTOR_TOKEN}
`
	want := OTLP{Endpoint: "http://127.0.0.1:4317", Protocol: "grpc", Sample: new(0.0), Headers: map[string]string{"Authorization": "Bearer key"}}
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		settings, err := readText(t, t.TempDir(), saved)
		if diff := cmp.Diff(want, settings.OTLP); err != nil || diff != "" || settings.Log != (Logging{"json", "Warn"}) {
			t.Errorf("the log's settings are %v (%v), and the spans' differ by %s", settings.Log, err, diff)
		}
	}
	for text, says := range map[string]string{
		"log:\n  format: xml": ":2:11: the log's format must be text or json",
		"log:\n  level: loud": ":2:10: the log's level must be",
		"otlp:\n  sample: 5%": ":2:11: sample must be a number from 0 to 1",
		"otlp:\n  endpoin: x": "did you mean endpoint?",
	} {
		if _, err := readText(t, t.TempDir(), text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
