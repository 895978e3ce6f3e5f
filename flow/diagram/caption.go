package diagram

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/segno-flow/segno/flow"
)

var attachedNames = map[flow.StepKind]string{flow.StepOnFailure: "on failure", flow.StepOnTimeout: "on timeout", flow.StepMeanwhile: "meanwhile"}

// colours has a line and a fill for each class of shape.
var colours = map[string][2]string{
	"customer": {"#2563eb", "#eff6ff"},
	"sync":     {"#0f766e", "#f0fdfa"},
	"worker":   {"#7c3aed", "#f5f3ff"},
	"async":    {"#b45309", "#fffbeb"},
	"timer":    {"#475569", "#f8fafc"},
	"signal":   {"#be185d", "#fdf2f8"},
	"subflow":  {"#0369a1", "#f0f9ff"},
	"resetTo":  {"#2563eb", "#eff6ff"},
	"start":    {"#0f172a", "#f1f5f9"},
	"end":      {"#0f172a", "#f1f5f9"},
	"finish":   {"#15803d", "#f0fdf4"},
	"abort":    {"#b91c1c", "#fef2f2"},
}

func newCard(n *flow.Node) *node {
	t := n.Task
	c := &node{shape: card, class: string(t.Kind), text: t.Name, task: t, notes: []string{doer(t)}}
	note := func(applies bool, text string) {
		if applies {
			c.notes = append(c.notes, text)
		}
	}
	if t.Each != nil {
		note(true, "each of "+t.Each.Source)
		note(t.Limit != 0, strconv.Itoa(t.Limit)+" at a time")
	}
	if t.Until != nil {
		note(true, "until "+t.Until.Source)
		note(t.Max != 0, "at most "+strconv.Itoa(t.Max)+" times")
	}
	note(t.Timeout != 0, "times out after "+flow.FormatDuration(t.Timeout))
	note(t.Rerun, "runs again on resume")
	note(n.Checkpoint, "checkpoint")
	note(n.NonResettable && t.Kind != flow.KindSignal, "non-resettable")
	if t.Compensate != nil {
		c.notes = append(c.notes, "undone by "+t.Compensate.Name)
	}
	return c
}

func doer(t *flow.Task) string {
	switch {
	case t.Role != "":
		return "staff · " + t.Role
	case t.Call != nil:
		return string(t.Kind) + " · " + t.Call.String()
	case t.Publish != "":
		return "async · publish " + t.Publish
	case t.At != nil:
		return "timer · at " + t.At.Source
	case t.After != 0:
		return "timer · " + flow.FormatDuration(t.After)
	case t.Flow != "":
		return "subflow · " + t.Flow
	case t.Queue != "":
		return string(t.Kind) + " · " + t.Queue
	default:
		return string(t.Kind)
	}
}

func subject(decision *flow.Step) string {
	if decision.On == nil {
		return "outcome"
	}
	return decision.On.Source
}

func ending(s *flow.Step) string {
	return strings.TrimSuffix(string(s.Kind)+": "+s.Text+s.Task, ": ")
}

// oneLine also drops what XML has no way to write.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool {
		return unicode.IsSpace(c) || unicode.IsControl(c) || c == 0xFFFE || c == 0xFFFF
	}), " ")
}

// cells measures text the same way in every locale, so that a flow always gives the same picture.
var cells = runewidth.Condition{StrictEmojiNeutral: true}

const maxCells = 36

func shorten(text string) string { return cells.Truncate(oneLine(text), maxCells, "…") }
