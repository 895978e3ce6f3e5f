package auth

import (
	"context"
	"slices"
	"strings"

	"github.com/segno-flow/segno/protocol"
)

func allowQueues(id *Identity, queues ...string) error {
	for _, queue := range queues {
		if !id.HasQueue(queue) {
			return protocol.Errorf(protocol.Forbidden, "%s may not use the queue %.80q, only: %s", id.Name, queue, strings.Join(id.Queues, ", "))
		}
	}
	return nil
}

func (c checked) Queues(ctx context.Context, names ...string) ([]protocol.Queue, error) {
	id, err := Require(ctx, Readers|Client|Worker)
	if err != nil {
		return nil, err
	}
	if id.Is(Readers) {
		return c.next.Queues(ctx, names...)
	}
	if err := allowQueues(id, names...); err != nil {
		return nil, err
	}
	queues, err := c.next.Queues(ctx, names...)
	return slices.DeleteFunc(queues, func(q protocol.Queue) bool { return !id.HasQueue(q.Name) }), err
}

func (c checked) SetQueue(ctx context.Context, change protocol.QueueChange) (protocol.QueueSettings, error) {
	if _, err := Require(ctx, Operators); err != nil {
		return protocol.QueueSettings{}, err
	}
	return c.next.SetQueue(ctx, change)
}

// Work needs no check of results and renewals: only whoever claimed a task has its attempt's token.
func (c checked) Work(ctx context.Context, req protocol.WorkRequest) (*protocol.WorkResponse, error) {
	id, err := Require(ctx, Admin|Client|Worker)
	if err != nil {
		return nil, err
	}
	for _, queue := range req.Queues {
		if strings.HasPrefix(queue, protocol.ReservedPrefix) {
			return nil, protocol.Errorf(protocol.Forbidden,
				"the queue %.80q is reserved: the server itself serves those that begin with %s", queue, protocol.ReservedPrefix)
		}
	}
	if req.Worker = id.WorkerName(req.Worker); id.Is(Admin) {
		return c.next.Work(ctx, req)
	}
	if err := allowQueues(id, req.Queues...); err != nil {
		return nil, err
	}
	answer, err := c.next.Work(ctx, req)
	if err == nil { // a repeated request is recognised by a short hash, which another worker's may share
		answer.Tasks = slices.DeleteFunc(answer.Tasks, func(task protocol.Claim) bool { return !id.HasQueue(task.Queue) })
	}
	return answer, err
}

// WorkerName is how the engine knows a worker that calls with this identity. A name gives the right to repeat its
// calls and to hear of its lost tasks, so each named token has names of its own.
func (id *Identity) WorkerName(given string) string {
	switch {
	case id.Name == AdminName:
		return given
	case given == "":
		return id.Name
	}
	return id.Name + "/" + given
}
