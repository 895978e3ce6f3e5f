package protocol

import "context"

// Insight tells where the work stands, across all nodes. An embedded engine and a client both implement it.
type Insight interface {
	RunWatcher

	// FlowLoads counts the runs under way, by flow and version. With a flow's name it also describes that flow's
	// steps. It leaves out versions of which there is nothing to say.
	FlowLoads(ctx context.Context, flow string) ([]FlowLoad, error)
	// Execution tells more of the latest execution of a task than a [Run] does.
	Execution(ctx context.Context, run RunID, task string) (*Execution, error)
	// Workers lists, by name, those that hold tasks or have asked for some within half a lease.
	Workers(ctx context.Context) ([]Worker, error)
}

// FlowLoad is the runs of one version of a flow that have not ended.
type FlowLoad struct {
	Flow    string              `json:"flow"`
	Version int                 `json:"version"`
	Runs    int                 `json:"runs"`
	Stuck   int                 `json:"stuck" doc:"Those of them that need an operator."`
	Steps   map[string]StepLoad `json:"steps,omitempty" doc:"By task."`
}

// StepLoad is the runs at one task, and how long they stay there.
type StepLoad struct {
	Runs    int      `json:"runs" doc:"Those in which it is open."`
	Stuck   int      `json:"stuck" doc:"Those that are stuck because it has failed."`
	Samples int      `json:"samples" doc:"How many recent executions the times are from."`
	Typical Duration `json:"typical" doc:"About the median of the time from opening to done."`
	Slow    Duration `json:"slow" doc:"About the 95th percentile of that."`
}

// Execution is one opening of a task. It is zero if the task was never opened.
type Execution struct {
	Opened         int    `json:"opened" doc:"The seq of the event that opened it."`
	Settled        int    `json:"settled,omitzero" doc:"The seq of the event that ended it."`
	IdempotencyKey string `json:"idempotencyKey,omitzero"`
	Input          JSON   `json:"input,omitzero" doc:"Absent if it was put together from outputs that have been replaced since."`
}

// Worker is a worker as it stands.
type Worker struct {
	Name   string         `json:"name"`
	Queues map[string]int `json:"queues" doc:"How many tasks it holds, for each queue that it serves."`
	Busy   int            `json:"busy" doc:"How many it holds in all."`
	Slots  int            `json:"slots" doc:"How many it can hold."`
}
