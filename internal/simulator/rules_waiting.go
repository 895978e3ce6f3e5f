package simulator

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// These rules are for timers and signals, and for the lanes of race and meanwhile.

// due returns when an open timer is to fire, or another task to time out.
func (t *task) due() time.Time {
	var at time.Time
	if t.At != nil && json.Unmarshal(t.opened.Input, &at) == nil && at.After(t.opened.Time) {
		return at
	}
	return t.opened.Time.Add(t.After + t.Timeout)
}

func firesOnTime(r *record, t *task, e *protocol.Event) {
	if t.Kind == flow.KindTimer && !t.isList() && !e.Forced {
		isNotPaused(r, t, e)
		r.report.Tally["a timer"]++
		r.require(!e.Time.Before(t.due()), "%s fires %v early", t.name, t.due().Sub(e.Time))
	}
}

// followSignals keeps a task's early signals, and returns the output that an event gives it, if any.
func (t *task) followSignals(e *protocol.Event) protocol.JSON {
	if t.Kind != flow.KindSignal || t.isList() || e.Type != protocol.EventTaskDone && e.Type != protocol.EventSignalKept {
		return e.Output
	}
	if e.Actor == "" {
		oldest := t.early[0]
		t.early = t.early[1:]
		return oldest.Output
	}
	if t.signals[e.Detail] = true; e.Type == protocol.EventTaskDone {
		return e.Output
	}
	t.early = append(t.early, *e)
	return nil
}

func isNewSignal(r *record, t *task, e *protocol.Event) {
	r.require(e.Detail == "" || !t.signals[e.Detail], "%s takes the signal %s twice", t.name, e.Detail)
}

func isEarly(r *record, t *task, _ *protocol.Event) {
	r.require(!t.isOpen(), "a signal is kept for %s, which is open", t.name)
}

func takesItsSignal(r *record, t *task, e *protocol.Event) {
	switch {
	case t.Kind != flow.KindSignal || t.isList() || e.Forced:
	case e.Actor == "":
		r.report.Tally["an early signal"]++
		r.require(len(t.early) > 0, "%s is done with no signal", t.name)
	default:
		isNewSignal(r, t, e)
		r.require(len(t.early) == 0, "a signal for %s overtakes one that was kept", t.name)
	}
}

func isWonByAFinishedLane(r *record, _ *task, e *protocol.Event) {
	busy := map[*lane]bool{} // races within races may have lanes of one name
	for _, t := range r.ordered {
		for _, l := range t.lanes {
			if l.name == e.Detail {
				busy[l] = busy[l] || t.isOpen() && !t.Rerun && !t.aside && t.opened.Reason != protocol.ReasonRetry && !t.beside
			}
		}
	}
	finished := false
	for _, isBusy := range busy {
		finished = finished || !isBusy
	}
	r.require(finished, "%s wins a race, but there is no such lane or it has open tasks", e.Detail)
}

// checkLanes holds after each commit, but for a pause: nothing that was given up is open.
func (r *record) checkLanes() {
	if r.isPaused() {
		return
	}
	var won []string
	for _, e := range r.events[r.latest[protocol.EventRunReset]:] {
		if e.Type == protocol.EventRaceWon {
			won = append(won, e.Detail)
		}
	}
	for _, t := range r.ordered {
		if !t.isOpen() {
			continue
		}
		r.require(len(t.early) == 0, "%s is open, and has signals kept", t.name)
		for _, name := range t.mains {
			main := r.tasks[name]
			r.report.Tally["a task beside another"]++
			r.require(r.view.Tasks[name].Status != protocol.TaskDone || main.nonResettable || main.Until != nil || main.Compensate != nil || main.Kind == flow.KindSubflow,
				"%s is open beside %s, which is done", t.name, name)
		}
		for _, name := range won {
			isNoRival := func(winner *lane) bool {
				return winner.name == name && !slices.ContainsFunc(t.lanes, func(l *lane) bool { return l.race == winner.race && l != winner })
			}
			r.require(slices.ContainsFunc(r.tasks[name].lanes, isNoRival), "%s is open, though %s has won their race", t.name, name)
		}
	}
}
