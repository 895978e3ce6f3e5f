package server

import (
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"

	"github.com/segno-flow/segno/internal/yamlfile"
	"github.com/segno-flow/segno/protocol"
)

// Retention is how long something is kept, as a flag or a configuration file says it.
type Retention protocol.Duration

var minutesOrMonths = regexp.MustCompile(`^[\d.]+m$`)

// UnmarshalText implements [encoding.TextUnmarshaler]. It refuses 6m, which would delete what was meant to stay for months.
func (r *Retention) UnmarshalText(text []byte) error {
	if minutesOrMonths.Match(text) {
		return fmt.Errorf("%.20s could be months or minutes: write days like 180d, or minutes like 0h%.20[1]s", text)
	}
	return (*protocol.Duration)(r).UnmarshalText(text)
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (r *Retention) UnmarshalYAML(node *yaml.Node) error {
	if err := r.UnmarshalText([]byte(node.Value)); err != nil {
		return yamlfile.Errorf(node, "%v", err)
	}
	return nil
}
