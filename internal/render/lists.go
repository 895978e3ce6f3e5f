package render

import (
	"strconv"
	"strings"

	"github.com/segno-flow/segno/protocol"
)

// Flows shows a table of flows.
func Flows(flows []protocol.Deployment) string {
	rows := table{{"FLOW", "VERSION", "DEPLOYED"}}
	for _, flow := range flows {
		rows.add(flow.Name, strconv.Itoa(flow.Version), clock(flow.Deployed))
	}
	return rows.String()
}

// Deployed says what each deploy did.
func Deployed(flows []protocol.Deployment) string {
	var rows table
	for _, flow := range flows {
		result := "unchanged"
		if flow.Created {
			result = "deployed"
		}
		rows.add(flow.Name, "version "+strconv.Itoa(flow.Version), result)
	}
	return rows.String()
}

// Runs shows a table of runs.
func Runs(runs []protocol.RunSummary) string {
	rows := table{{"RUN", "FLOW", "VERSION", "STATUS", "STARTED", "ENDED", "KEY", "LABELS"}}
	for _, run := range runs {
		if run.Parent != 0 { // a child has no key
			run.Key = "(child of " + run.Parent.String() + ")"
		}
		rows.add(run.ID.String(), run.Flow, strconv.Itoa(run.Version), string(run.Status), clock(run.Started), clock(run.Ended), run.Key, shorten(labels(run.Labels)))
	}
	return rows.String()
}

func labels(all protocol.Labels) string { return strings.Join(all.Pairs(), ", ") }

// IDs shows the ids of runs, one a line.
func IDs(runs []protocol.RunSummary) string {
	var rows table
	for _, run := range runs {
		rows.add(run.ID.String())
	}
	return rows.String()
}

// Events shows a table of events.
func Events(events []protocol.Event) string {
	rows := table{{"SEQ", "TIME", "EVENT", "TASK", "DETAIL"}}
	for _, event := range events {
		at := event.Time.Local().Format("2006-01-02 15:04:05.000")
		rows.add(strconv.Itoa(event.Seq), at, string(event.Type), event.Task, eventDetail(event))
	}
	return rows.String()
}

func eventDetail(event protocol.Event) string {
	var forced, reason, child string
	if event.Child != 0 {
		child = "run " + event.Child.String()
	}
	if event.Forced {
		forced = "forced"
	}
	if event.Reason != protocol.ReasonFirst {
		reason = labelled("reason ", string(event.Reason))
	}
	return joinSet("; ", shorten(event.Detail), child, labelled("note ", shorten(compact(event.Note))), forced, reason, laterAttempt(event.Attempt), labelled("by ", event.Actor),
		labelled("input ", shorten(compact(event.Input))), labelled("output ", shorten(compact(event.Output))), failure(event.Error))
}
