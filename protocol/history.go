package protocol

import "time"

// EventType says what happened.
type EventType string

// The types of event.
const (
	EventRunStarted      EventType = "runStarted"
	EventRunResumed      EventType = "runResumed"
	EventRunReset        EventType = "runReset"
	EventRunRetried      EventType = "runRetried"
	EventRunUpgraded     EventType = "runUpgraded"
	EventTaskAssigned    EventType = "taskAssigned" // to a member of staff, by a claim or a reassignment
	EventTaskReleased    EventType = "taskReleased"
	EventFileUploaded    EventType = "fileUploaded"
	EventLinksRevoked    EventType = "linksRevoked"
	EventRunPaused       EventType = "runPaused"
	EventRunContinued    EventType = "runContinued"
	EventRunLabelled     EventType = "runLabelled"
	EventRunFailing      EventType = "runFailing"
	EventRunCancelling   EventType = "runCancelling"
	EventRunStuck        EventType = "runStuck"
	EventRunCompleted    EventType = "runCompleted"
	EventRunFailed       EventType = "runFailed"
	EventRunCancelled    EventType = "runCancelled"
	EventBranchChosen    EventType = "branchChosen"
	EventHandlerStarted  EventType = "handlerStarted"
	EventTaskOpened      EventType = "taskOpened"
	EventTaskClaimed     EventType = "taskClaimed"
	EventTaskSent        EventType = "taskSent" // a broker or a service has an async task, and will reply
	EventAttemptFailed   EventType = "attemptFailed"
	EventTaskDone        EventType = "taskDone"
	EventTaskFailed      EventType = "taskFailed"
	EventTaskTimedOut    EventType = "taskTimedOut"
	EventTaskCancelled   EventType = "taskCancelled"
	EventTaskSkipped     EventType = "taskSkipped"
	EventTaskKept        EventType = "taskKept"   // a non-resettable task was passed with its old output
	EventLateResult      EventType = "lateResult" // an abandoned task's worker reported after all
	EventTaskCompensated EventType = "taskCompensated"
	EventRaceWon         EventType = "raceWon"
	EventSignalKept      EventType = "signalKept" // it came before its task had opened
	EventChildStarted    EventType = "childStarted"
)

// Event is one entry of a run's history, which only ever grows.
type Event struct {
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time"`
	Type    EventType `json:"type"`
	Task    string    `json:"task,omitzero"`
	Attempt int       `json:"attempt,omitzero"`
	Reason  Reason    `json:"reason,omitzero"`
	Actor   string    `json:"actor,omitzero" doc:"The person, token or worker that did it."`
	Detail  string    `json:"detail,omitzero"`
	Forced  bool      `json:"forced,omitzero"`
	Child   RunID     `json:"child,omitzero"`
	Note    JSON      `json:"note,omitzero" doc:"Of a reset by the flow."`
	Input   JSON      `json:"input,omitzero"`
	Output  JSON      `json:"output,omitzero"`
	Error   *Failure  `json:"error,omitzero"`
}

// HistoryRequest asks for a page of a run's history.
type HistoryRequest struct {
	Run   RunID
	After int // the Next of the page before, or the Seq of any event
	Limit int // MaxPage by default; a page of large payloads may be shorter
}

// History is one page of a run's events.
type History struct {
	Events []Event `json:"events"`
	Next   int     `json:"next,omitzero" doc:"Pass it as after to get the next page. Absent on the last."`
}
