package cli

import (
	"context"
	"slices"

	"github.com/segno-flow/segno/protocol"
)

// queuesAsked bounds the calls that showing one run makes.
const queuesAsked = 16

// QueuesOf returns the queues that a run's tasks are waiting in. They only explain the run, so if they can't be read
// there are none.
func QueuesOf(ctx context.Context, server protocol.Service, run *protocol.Run) []protocol.Queue {
	var names []string
	for _, task := range run.Tasks {
		if task.Queue != "" {
			names = append(names, task.Queue)
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	names = slices.Compact(names)
	queues, _ := server.Queues(ctx, names[:min(len(names), queuesAsked)]...)
	return queues
}
