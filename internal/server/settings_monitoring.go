package server

import (
	"log/slog"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/segno-flow/segno/internal/yamlfile"
)

// Logging is what a configuration file says of the log.
type Logging struct {
	Format logFormat `yaml:"format"`
	Level  logLevel  `yaml:"level"`
}

type (
	logFormat string
	logLevel  string
	share     float64
)

// UnmarshalYAML implements [yaml.Unmarshaler].
func (f *logFormat) UnmarshalYAML(node *yaml.Node) error {
	if *f = logFormat(strings.ToLower(node.Value)); *f != "text" && *f != "json" {
		return yamlfile.Errorf(node, "the log's format must be text or json")
	}
	return nil
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (l *logLevel) UnmarshalYAML(node *yaml.Node) error {
	var level slog.Level
	if level.UnmarshalText([]byte(node.Value)) != nil {
		return yamlfile.Errorf(node, "the log's level must be debug, info, warn or error")
	}
	*l = logLevel(node.Value)
	return nil
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (s *share) UnmarshalYAML(node *yaml.Node) error {
	if value, err := strconv.ParseFloat(node.Value, 64); err == nil && value >= 0 && value <= 1 {
		*s = share(value)
		return nil
	}
	return yamlfile.Errorf(node, "sample must be a number from 0 to 1, like 0.05")
}

// OTLP is what a configuration file says of the export of spans. It is documented as otlp.Options.
type OTLP struct {
	Endpoint, Protocol string
	Headers            map[string]string
	Sample             *float64
}

type otlpFile struct {
	Endpoint expanded            `yaml:"endpoint"`
	Protocol expanded            `yaml:"protocol"`
	Headers  map[string]expanded `yaml:"headers"`
	Sample   *share              `yaml:"sample"`
}

func (f otlpFile) settings() OTLP {
	settings := OTLP{Endpoint: string(f.Endpoint), Protocol: string(f.Protocol), Sample: (*float64)(f.Sample)}
	if len(f.Headers) > 0 {
		settings.Headers = map[string]string{}
	}
	for name, value := range f.Headers {
		settings.Headers[name] = string(value)
	}
	return settings
}
