package simulator

import (
	"context"
	"maps"

	"github.com/segno-flow/segno/protocol"
)

// checkLoads compares the tallies with a count of the runs themselves.
func (a *audit) checkLoads() {
	loads, err := a.reader.FlowLoads(context.Background(), a.started)
	if !a.succeeds(err) {
		return
	}
	const underWay, stuck = "(under way)", "(stuck)"
	tallied, counted := map[string]int{}, map[string]int{}
	for _, load := range loads {
		tallied[underWay], tallied[stuck] = tallied[underWay]+load.Runs, tallied[stuck]+load.Stuck
		for name, step := range load.Steps {
			tallied[name] += step.Runs
		}
	}
	maps.DeleteFunc(tallied, func(_ string, n int) bool { return n == 0 })
	for _, r := range roots(a.runs) {
		if r.view == nil || r.view.Status.Ended() {
			continue
		}
		if counted[underWay]++; r.view.Status == protocol.Stuck {
			counted[stuck]++
		}
		for _, declared := range r.flow.Tasks {
			if status := r.view.Tasks[declared.Name].Status; status == protocol.TaskOpen || status == protocol.TaskHeld {
				counted[declared.Name]++
			}
		}
	}
	a.require(maps.Equal(tallied, counted), "the tallies say %v, and the runs %v", tallied, counted)
}
