package main

import (
	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/protocol"
)

// runFilter is the flags that choose runs.
type runFilter struct {
	Flow   string              `help:"Only runs of this flow." placeholder:"FLOW"`
	Status *protocol.RunStatus `enum:"running,paused,compensating,stuck,completed,failed,cancelled" help:"Only runs with this status: ${enum}." placeholder:"STATUS"`
	Key    string              `short:"k" help:"Only runs with this key." placeholder:"KEY"`
	Label  []string            `short:"l" sep:"none" help:"Only runs with this label. Repeat it for runs that have all." placeholder:"NAME=VALUE"`
	Since  cli.Instant         `help:"Only runs started at or after this: a date, a time, or an age such as 90m or 7d." placeholder:"TIME"`
	Until  cli.Instant         `help:"Only runs started before this." placeholder:"TIME"`
}

func (f *runFilter) request() (req protocol.ListRequest, err error) {
	req = protocol.ListRequest{Flow: f.Flow, Key: f.Key, Since: f.Since.Time, Until: f.Until.Time}
	if f.Status != nil {
		req.Status = *f.Status
	}
	req.Labels, err = labelFlags(f.Label)
	return req, err
}

func labelFlags(pairs []string) (protocol.Labels, error) {
	labels, err := protocol.ParseLabels(pairs...)
	if err != nil {
		return nil, usageError{err}
	}
	return labels, nil
}
