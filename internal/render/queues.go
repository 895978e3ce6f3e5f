package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// Queues shows a table of queues.
func Queues(queues []protocol.Queue) string {
	rows := table{{"QUEUE", "BACKLOG", "OLDEST WAIT", "RUNNING", "WORKERS", "BUSY", "NOTE"}}
	for _, q := range queues {
		var wait, busy string
		if q.Backlog > 0 {
			wait = age(q.OldestWait)
		}
		if q.Slots > 0 {
			busy = fmt.Sprintf("%d%%", 100*q.BusySlots/q.Slots)
		}
		rows.add(q.Name, strconv.Itoa(q.Backlog), wait, strconv.Itoa(q.Running), strconv.Itoa(q.Workers), busy, queueNote(q))
	}
	return rows.String()
}

func age(d protocol.Duration) string {
	if d < protocol.Duration(time.Minute) {
		return time.Duration(d).Round(100 * time.Millisecond).String()
	}
	return time.Duration(d).Round(time.Second).String()
}

func queueNote(q protocol.Queue) string {
	var notes []string
	for _, note := range []struct {
		applies bool
		text    string
	}{
		{q.NoWorker, "NO WORKER"}, {q.Paused, "paused"}, {q.Limit > 0, fmt.Sprintf("at most %d at once", q.Limit)},
		{q.Rate.Tasks > 0, "at most " + q.Rate.String()}, {q.Priority != 0, fmt.Sprintf("priority %d", q.Priority)},
	} {
		if note.applies {
			notes = append(notes, note.text)
		}
	}
	return strings.Join(notes, "; ")
}

// Obstacles says which of the queues that a run waits in won't serve it as they are.
func Obstacles(queues []protocol.Queue, shell Shell) string {
	var lines strings.Builder
	for _, q := range queues {
		switch name := Line(q.Name); {
		case q.Paused:
			fmt.Fprintf(&lines, "The queue %s is paused:\n  %s\n", name, shell.Command("queues", q.Name, "--continue"))
		case q.NoWorker && strings.HasPrefix(q.Name, protocol.ReservedPrefix):
			fmt.Fprintf(&lines, "The queue %s has work and no worker: the server lacks that service or broker.\n", name)
		case q.NoWorker:
			fmt.Fprintf(&lines, "The queue %s has work and no worker. Start one, for example:\n  %s -- COMMAND\n", name, shell.Command("work", q.Name))
		case q.Limit > 0 || q.Rate.Tasks > 0:
			fmt.Fprintf(&lines, "The queue %s has a backlog of %d, and takes %s.\n", name, q.Backlog, queueNote(q))
		}
	}
	return labelled("\n", lines.String())
}
