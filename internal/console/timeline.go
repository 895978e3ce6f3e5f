package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/protocol"
)

// execution is one opening of a task, as far as some events show it.
type execution struct {
	Task     string
	Reason   protocol.Reason
	From, To time.Time // To is zero while it is open
	Status   string
	Attempts []*attempt

	Bars []bar
	Took string
}

type attempt struct {
	Number   int
	Worker   string
	From, To time.Time
	Status   string
	Error    *protocol.Failure
}

// Took returns how long an attempt took, if it is over.
func (a *attempt) Took() string {
	if a.To.IsZero() {
		return ""
	}
	return pages.Duration(a.To.Sub(a.From))
}

// executionsIn lists executions in the order of their opening. One that opened earlier begins with the first event.
func executionsIn(events []protocol.Event) (executions []*execution) {
	open := map[string]*execution{}
	for _, e := range events {
		switch e.Type {
		case protocol.EventTaskOpened, protocol.EventTaskClaimed, protocol.EventAttemptFailed,
			protocol.EventTaskDone, protocol.EventTaskFailed, protocol.EventTaskTimedOut, protocol.EventTaskCancelled:
		case protocol.EventTaskSkipped:
			if open[e.Task] == nil { // it was not on the way, or had failed before
				continue
			}
		default:
			continue
		}
		x := open[e.Task]
		if x == nil || e.Type == protocol.EventTaskOpened {
			x = &execution{Task: e.Task, From: events[0].Time, Status: "open"}
			open[e.Task], executions = x, append(executions, x)
		}
		switch e.Type {
		case protocol.EventTaskOpened:
			x.From, x.Reason = e.Time, e.Reason
		case protocol.EventTaskClaimed:
			x.Attempts = append(x.Attempts, &attempt{Number: e.Attempt, Worker: e.Actor, From: e.Time, Status: "running"})
		case protocol.EventAttemptFailed:
			x.endAttempt(e)
		default:
			x.endAttempt(e)
			x.To, x.Status = e.Time, statusAfter(e.Type)
			delete(open, e.Task)
		}
	}
	return executions
}

func (x *execution) endAttempt(e protocol.Event) {
	if len(x.Attempts) == 0 {
		return
	}
	if last := x.Attempts[len(x.Attempts)-1]; last.To.IsZero() && (e.Attempt == 0 || e.Attempt == last.Number) {
		last.To, last.Status, last.Error = e.Time, statusAfter(e.Type), e.Error
	}
}

// timeline is executions as bars on one scale.
type timeline struct {
	From, To time.Time
	Rows     []*execution
}

// bar is a stretch of a row, in percent.
type bar struct{ Class, X, Width, Title string }

// newTimeline lets what is open last until now, or until the last event if now is zero.
func newTimeline(events []protocol.Event, tasks map[string]protocol.Task, now time.Time) *timeline {
	if len(events) == 0 {
		return &timeline{}
	}
	t := &timeline{From: events[0].Time, To: events[len(events)-1].Time, Rows: executionsIn(events)}
	if now.Before(t.To) {
		now = t.To
	}
	if slices.ContainsFunc(t.Rows, func(x *execution) bool { return x.To.IsZero() }) {
		t.To = t.To.Add(min(now.Sub(t.To), max(t.Span()/2, time.Second))) // or a long wait would crush all that came before it
	}
	for _, x := range t.Rows {
		class := pages.Tone(x.Status)
		if len(x.Attempts) > 0 || x.To.IsZero() && tasks[x.Task].Queue != "" {
			class = "idle"
		}
		x.Took, x.Bars = pages.Duration(cmp.Or(x.To, now).Sub(x.From)), []bar{t.bar(class, x.From, cmp.Or(x.To, now), pages.Words(x.Status))}
		for _, a := range x.Attempts {
			x.Bars = append(x.Bars, t.bar(pages.Tone(a.Status), a.From, cmp.Or(a.To, now), fmt.Sprintf("attempt %d, %s", a.Number, pages.Words(a.Status))))
		}
	}
	return t
}

// Span returns the time from edge to edge.
func (t *timeline) Span() time.Duration { return t.To.Sub(t.From) }

func (t *timeline) bar(class string, from, to time.Time, title string) bar {
	const thinnest = 1.0
	percent := func(d time.Duration) float64 { return (100 - thinnest) * float64(d) / float64(max(t.Span(), 1)) }
	took := max(to.Sub(from), 0)
	return bar{class, fmt.Sprintf("%.2f%%", percent(from.Sub(t.From))), fmt.Sprintf("%.2f%%", thinnest+percent(min(took, t.To.Sub(from)))), title + ": " + pages.Duration(took)}
}
