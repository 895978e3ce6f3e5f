package protocol

import (
	"context"
	"time"
)

// RunWatcher tells when a run changes, whichever node has it.
type RunWatcher interface {
	// AwaitEvent returns the Seq of a run's latest event, after waiting up to wait for one that is later than seen.
	// What is read of the run afterwards includes that event.
	AwaitEvent(ctx context.Context, id RunID, seen int, wait time.Duration) (latest int, err error)
}
