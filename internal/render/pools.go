package render

import (
	"fmt"
	"strconv"

	"github.com/segno-flow/segno/protocol"
)

// Pools shows a table of pools, and their problems below.
func Pools(pools []protocol.Pool) string {
	if len(pools) == 0 {
		return "There are no pools. Start the server with --autoscale FILE.\n"
	}
	rows := table{{"POOL", "PROVIDER", "RANGE", "WANTED", "READY", "BOOTING", "DRAINING", "BACKLOG", "LOAD", "FORECAST"}}
	var problems string
	for _, p := range pools {
		provider := p.Provider
		if p.DryRun {
			provider += ", dry run"
		}
		rows.add(p.Name, provider, fmt.Sprintf("%d-%d", p.Min, p.Max), strconv.Itoa(p.Wanted), strconv.Itoa(p.Ready), strconv.Itoa(p.Booting),
			strconv.Itoa(p.Draining), strconv.Itoa(p.Backlog), fmt.Sprintf("%.1f", p.Load), fmt.Sprintf("%.1f", p.Forecast))
		for _, problem := range p.Problems {
			problems += Line(p.Name+": "+problem) + "\n"
		}
	}
	return rows.String() + labelled("\n", problems)
}

// PoolHistory shows a pool and its decisions.
func PoolHistory(h *protocol.PoolHistory) string {
	facts := table{{"Queue", h.Queue}, {"Why", h.Reason}, {"A task takes", age(h.TaskTime)}, {"A boot takes", age(h.BootTime)}}
	text := Pools([]protocol.Pool{h.Pool}) + "\n" + facts.String()
	if len(h.Decisions) == 0 {
		return text
	}
	rows := table{{"TIME", "WORKERS", "REASON"}}
	for _, d := range h.Decisions {
		change := fmt.Sprintf("%d -> %d", d.From, d.To)
		if d.DryRun {
			change += " (dry run)"
		}
		rows.add(clock(d.At), change, d.Reason)
	}
	return text + "\n" + rows.String()
}
