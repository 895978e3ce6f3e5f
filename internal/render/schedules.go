package render

import (
	"fmt"

	"github.com/segno-flow/segno/protocol"
)

// tickLayout has the offset, since a tick is shown in its schedule's zone and not the reader's.
const tickLayout = "Mon 2006-01-02 15:04:05 -07:00"

// Schedules shows a table of schedules.
func Schedules(schedules []protocol.Schedule) string {
	rows := table{{"SCHEDULE", "FLOW", "CRON", "TIME ZONE", "NEXT", "LAST RUN", "NOTE"}}
	for _, s := range schedules {
		next := "paused"
		if len(s.Next) > 0 {
			next = s.Next[0].Format(tickLayout)
		}
		rows.add(s.Name, s.Flow, s.Cron, s.TimeZone, next, lastRun(&s), joinSet("; ", droppedTicks(&s), shorten(s.Error)))
	}
	return rows.String()
}

// Schedule shows all of a schedule.
func Schedule(s *protocol.Schedule) string {
	var facts table
	facts.add("Cron", s.Cron+" in "+s.TimeZone)
	facts.add("Overlap", string(s.Overlap))
	facts.add("Missed", string(s.Missed))
	facts.addIfSet("Input", shorten(compact(s.Input)))
	facts.addIfSet("Time field", s.TimeField)
	facts.addIfSet("Labels", labels(s.Labels))
	facts.addIfSet("Notify", s.Notify)
	facts.add("Changed", joinSet(" by ", clock(s.Changed), s.ChangedBy))
	facts.addIfSet("Last run", joinSet(", for ", lastRun(s), clock(s.LastTick)))
	facts.add("So far", joinSet("; ", fmt.Sprint(s.Started, " started"), droppedTicks(s)))
	facts.addIfSet("Error", s.Error)
	label, state := "Next", "active"
	for _, tick := range s.Next {
		facts.add(label, tick.Format(tickLayout))
		label = ""
	}
	if s.Paused {
		state = "paused"
	}
	return Line(fmt.Sprintf("Schedule %s of %s: %s", s.Name, s.Flow, state)) + "\n" + facts.String()
}

func lastRun(s *protocol.Schedule) string {
	if s.LastRun == 0 {
		return ""
	}
	return s.LastRun.String()
}

func droppedTicks(s *protocol.Schedule) string {
	var overlapped, missed string
	if s.Overlapped > 0 {
		overlapped = fmt.Sprint(s.Overlapped, " skipped for overlap")
	}
	if s.MissedTicks > 0 {
		missed = fmt.Sprint(s.MissedTicks, " missed")
	}
	return joinSet("; ", overlapped, missed)
}
