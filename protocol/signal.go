package protocol

// SignalRequest tells a run of an event from outside.
type SignalRequest struct {
	Run    RunID  `json:"-"`
	Task   string `json:"-"`
	Output JSON   `json:"output,omitzero"`
	ID     string `json:"id,omitzero" doc:"Names the event. Another signal to this task with the same id is dropped."`
}

// The limits of a signal task.
const (
	MaxEarlySignals = 100  // that are kept until it opens
	MaxSignalIDs    = 1000 // that it remembers, to drop repeats
)
