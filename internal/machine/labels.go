package machine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Labels is a run's labels as they are stored: lines like tier=gold, by name.
type Labels string

// PackLabels takes labels that have passed their check.
func PackLabels(labels protocol.Labels) Labels { return Labels(strings.Join(labels.Pairs(), "\n")) }

// Pairs returns the lines.
func (l Labels) Pairs() []string {
	if l == "" {
		return nil
	}
	return strings.Split(string(l), "\n")
}

func (l Labels) String() string { return strings.ReplaceAll(string(l), "\n", ", ") }

// View returns them as users see them.
func (l Labels) View() protocol.Labels { return protocol.SplitLabels(l.Pairs()) }

// relabel works out the flow's labels that read a task, or at the start, for 0, all.
func (t *Turn) relabel(task flow.NodeID) {
	for i := range t.Plan.Labels {
		label := &t.Plan.Labels[i]
		if task != 0 && !slices.Contains(label.Reads, task) || slices.ContainsFunc(label.Needs, func(id flow.NodeID) bool { return !t.isDone(id) }) {
			continue
		}
		value, problem := t.labelValue(label)
		labels := t.Labels.View()
		if problem == "" && (value == labels[label.Name] || value == "" && task == 0) {
			continue
		}
		if delete(labels, label.Name); value != "" {
			labels = labels.With(label.Name, value)
		}
		t.Labels = PackLabels(labels)
		t.record(Event{Type: runLabelled, Detail: cmp.Or(problem, label.Name+"="+value)})
	}
}

// labelValue returns "" for no value. A label is only there to find a run by, so it never fails one.
func (t *Turn) labelValue(label *flow.PlannedLabel) (value, problem string) {
	output, failure := t.evaluate(label.Expr, scope{Turn: t})
	if failure != nil {
		return "", label.Name + " is left out: " + failure.Message
	}
	value, isText := labelOf(output)
	if !isText && string(output) != "null" {
		return "", label.Name + " is left out: it must be text, a number or a boolean"
	}
	if err := (protocol.Labels{label.Name: value}).Check(); value != "" && err != nil {
		return "", err.Error() + ", so it is left out"
	}
	return value, ""
}
