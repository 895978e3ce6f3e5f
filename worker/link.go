package worker

import (
	"context"
	"errors"

	"github.com/segno-flow/segno/protocol"
)

// Link returns the link for the customer of a task's run, to put in a reminder. It works for as long as the worker
// holds the task: call it from the handler, with the Claim of its [Task].
func (w *Worker) Link(ctx context.Context, task protocol.Claim) (*protocol.Link, error) {
	links, issues := w.source.(protocol.Links)
	if !issues {
		return nil, errors.New("the worker's source issues no links: give worker.New a client or a segno.Engine")
	}
	return links.Link(ctx, protocol.LinkRequest{Run: task.Run, TaskToken: task.Token})
}
