package main

import (
	"errors"

	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/protocol"
)

// runFilter is the flags that choose runs.
type runFilter struct {
	Flow   filterText          `help:"Only runs of this flow." placeholder:"FLOW"`
	Status *protocol.RunStatus `enum:"running,paused,compensating,stuck,completed,failed,cancelled" help:"Only runs with this status: ${enum}." placeholder:"STATUS"`
	Key    filterText          `short:"k" help:"Only runs with this key." placeholder:"KEY"`
	Label  []string            `short:"l" sep:"none" help:"Only runs with this label. Repeat it for runs that have all." placeholder:"NAME=VALUE"`
	Since  cli.Instant         `help:"Only runs started at or after this: a date, a time, or an age such as 90m or 7d." placeholder:"TIME"`
	Until  cli.Instant         `help:"Only runs started before this." placeholder:"TIME"`
}

// filterText is never given empty, which a script's unset variable would turn into a match of all runs.
type filterText string

func (f *filterText) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("it is empty: give it a value, or leave it out")
	}
	*f = filterText(text)
	return nil
}

func (f *runFilter) request() (req protocol.ListRequest, err error) {
	req = protocol.ListRequest{Flow: string(f.Flow), Key: string(f.Key), Since: f.Since.Time, Until: f.Until.Time}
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
