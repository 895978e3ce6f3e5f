package simulator

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

// These rules are for each and until. Generated flows repeat a task while its outcome is B.

func (r *record) itemsOf(t *task) []*task {
	return slices.DeleteFunc(slices.Clone(r.ordered), func(item *task) bool { return item.owner != t || item.work == nil })
}

// present returns what the latest list has for an item, or "".
func (t *task) present() string {
	if _, index := protocol.SplitTask(t.name); index < len(t.owner.elements) {
		return string(t.owner.elements[index])
	}
	return ""
}

// followRepetition takes the opening of a task.
func (r *record) followRepetition(t *task, e *protocol.Event) {
	if t.rounds++; e.Reason != protocol.ReasonRepeat {
		t.rounds = 1
	}
	switch {
	case t.owner != nil:
		t.element = t.present()
	case t.isList() && e.Input != nil:
		t.elements = nil
		r.succeeds(json.Unmarshal(e.Input, &t.elements))
		for _, item := range r.itemsOf(t) {
			item.work.obsolete = item.work.obsolete || item.element != item.present()
		}
	}
}

func keepsToTheLimit(r *record, t *task, _ *protocol.Event) {
	if t.owner == nil {
		return
	}
	r.report.Tally["an item"]++
	open := len(slices.DeleteFunc(r.itemsOf(t.owner), func(item *task) bool { return !item.isOpen() }))
	r.require(t.owner.isOpen() && t.present() != "", "%s opens, but its task is %s with the list %s", t.name, t.owner.status, t.owner.elements)
	r.require(t.Limit == 0 || open < t.Limit, "%s opens beside %d others, with a limit of %d", t.name, open, t.Limit)
	if w := t.work; w != nil && w.done && !w.compensated && !w.obsolete && !t.mustRepeat() {
		anew := max(r.latest[protocol.EventRunReset], r.latest[protocol.EventRunResumed])
		r.require(anew > w.settledAt, "%s is done, and opens again with no reset or resume", t.name)
	}
}

func hasItsItemsOutputs(r *record, t *task, e *protocol.Event) {
	if !t.isList() {
		return
	}
	outputs := make([]string, len(t.elements))
	for _, item := range r.itemsOf(t) {
		if _, index := protocol.SplitTask(item.name); index < len(outputs) && item.status == protocol.TaskDone && !item.work.obsolete && !item.mustRepeat() {
			outputs[index] = orNull(item.output())
		}
	}
	r.require(string(e.Output) == "["+strings.Join(outputs, ",")+"]", "%s is done with %s, but its items have %q", t.name, e.Output, outputs)
}

// mustRepeat reports whether until doesn't accept a task's latest output.
func (t *task) mustRepeat() bool {
	return t.Until != nil && !t.isList() && strings.Contains(t.output(), `"outcome":"B"`)
}

func repeatsAsUntilSays(r *record, t *task, e *protocol.Event) {
	if e.Reason == protocol.ReasonRepeat {
		r.report.Tally["a round"]++
		r.require(t.status == protocol.TaskDone && t.mustRepeat() && t.rounds < t.Max,
			"%s repeats, being %s with %s after %d of %d rounds", t.name, t.status, t.output(), t.rounds, t.Max)
	}
}

func isOpenOrOutOfRounds(r *record, t *task, e *protocol.Event) {
	if t.status == protocol.TaskDone && e.Error.Code == protocol.CodeMaxRounds {
		r.require(t.mustRepeat() && t.rounds == t.Max, "%s fails with %s after %d of %d rounds", t.name, t.output(), t.rounds, t.Max)
	} else {
		isOpen(r, t, e)
	}
}
