package protocol

import (
	"context"
	"time"
)

// Operations is what an operator does to runs, beyond [Service]. An embedded engine and a client both implement it.
type Operations interface {
	// Pause holds a run where it is. Work in flight goes on, and results and answers are kept, but nothing follows
	// from them. Pausing again changes nothing.
	Pause(ctx context.Context, id RunID) (*Run, error)
	// Continue ends a pause. Continuing again changes nothing.
	Continue(ctx context.Context, id RunID) (*Run, error)
	// Override gives an output to a system task that hangs, or at which the run has failed or is stuck.
	Override(ctx context.Context, req CompleteRequest) (*Run, error)
	// Upgrade moves a run to another version of its flow, whole, or is refused with the reason as a [Conflict].
	// Moving it to its own version changes nothing.
	Upgrade(ctx context.Context, req UpgradeRequest) (*Run, error)

	// CountRuns says how many runs a bulk change would try, and changes nothing.
	CountRuns(ctx context.Context, req BulkRequest) (*BulkCount, error)
	// ChangeRuns makes a bulk change to the next runs, at most [MaxPage] of them. After an error, some may be changed.
	ChangeRuns(ctx context.Context, req BulkRequest) (*BulkResult, error)

	// Erase deletes a run that has ended, with its history and its child runs.
	Erase(ctx context.Context, id RunID) (*Erasure, error)
}

// BulkAction is what a bulk change does to each run.
type BulkAction string

// The bulk actions.
const (
	BulkCancel   BulkAction = "cancel"
	BulkRetry    BulkAction = "retry"
	BulkPause    BulkAction = "pause"
	BulkContinue BulkAction = "continue"
)

// BulkRequest aims an action at the runs that match a filter, as in a [ListRequest], and whose status allows it.
type BulkRequest struct {
	Do     BulkAction `json:"do" enum:"cancel,retry,pause,continue"`
	Flow   string     `json:"flow,omitzero"`
	Status RunStatus  `json:"status,omitzero"`
	Key    string     `json:"key,omitzero"`
	Labels Labels     `json:"labels,omitempty"`
	Since  time.Time  `json:"since,omitzero"`
	Until  time.Time  `json:"until,omitzero"`
	After  string     `json:"after,omitzero" doc:"A change needs it: the next of the count, or of the change before."`
}

// BulkCount is what a bulk change would do.
type BulkCount struct {
	Runs int    `json:"runs"`
	Next string `json:"next,omitzero" doc:"Pass it as after to change these runs, and none that is started later. Absent if there are none."`
}

// BulkResult is what one call of a bulk change has done.
type BulkResult struct {
	Changed int           `json:"changed"`
	Refused []BulkRefusal `json:"refused"`
	Next    string        `json:"next,omitzero" doc:"Pass it as after to go on. Absent at the end."`
}

// BulkRefusal is a run that was left as it was.
type BulkRefusal struct {
	Run    RunID  `json:"run"`
	Reason string `json:"reason"`
}

// Erasure is what was erased.
type Erasure struct {
	Runs int `json:"runs" doc:"The run and its descendants."`
}
