package protocol

import (
	"context"
	"time"
)

// Scheduler starts runs at the times of cron expressions. An embedded engine and a client both implement it.
type Scheduler interface {
	// SetSchedule makes a schedule, or replaces the settings of the one with that name. A pause stays.
	SetSchedule(ctx context.Context, spec ScheduleSpec) (*Schedule, error)
	// Schedules lists all schedules, by name.
	Schedules(ctx context.Context) ([]Schedule, error)
	// Schedule returns one.
	Schedule(ctx context.Context, name string) (*Schedule, error)
	// PauseSchedule stops a schedule from starting runs. The times that pass meanwhile are not made up for.
	PauseSchedule(ctx context.Context, name string) (*Schedule, error)
	// ContinueSchedule ends a pause.
	ContinueSchedule(ctx context.Context, name string) (*Schedule, error)
	// TriggerSchedule starts a schedule's run now, even during a pause or beside an earlier run.
	TriggerSchedule(ctx context.Context, name string) (*Run, error)
	// DeleteSchedule removes a schedule. The runs that it has started go on.
	DeleteSchedule(ctx context.Context, name string) error
}

// ScheduleSpec says what to start, and when.
type ScheduleSpec struct {
	Name      string  `json:"name,omitzero" doc:"In a request, the one of the path counts."`
	Flow      string  `json:"flow" doc:"Each run is of its latest version."`
	Cron      string  `json:"cron" doc:"Five fields, or six with seconds in front; or @daily and the like; or @every 90s."`
	TimeZone  string  `json:"timeZone,omitzero" doc:"An IANA name like Europe/Rome; UTC by default."`
	Overlap   Overlap `json:"overlap,omitzero" enum:"skip,wait,cancel,allow" doc:"What a tick does while an earlier run is under way; skip by default."`
	Missed    Missed  `json:"missed,omitzero" enum:"last,all,skip" doc:"Which ticks start a run when they are over a minute late; last by default."`
	Input     JSON    `json:"input,omitzero"`
	TimeField string  `json:"timeField,omitzero" doc:"A field that is added to the input, with the time of the tick."`
	Labels    Labels  `json:"labels,omitempty"`
	Priority  int     `json:"priority,omitzero"`
	Notify    string  `json:"notify,omitzero"`
}

// Overlap says what a tick does while an earlier run of its schedule is under way.
type Overlap string

// The policies for overlap.
const (
	OverlapSkip   Overlap = "skip"   // it starts nothing
	OverlapWait   Overlap = "wait"   // it starts its run when that one has ended
	OverlapCancel Overlap = "cancel" // it cancels that one, and starts its run when that is undone
	OverlapAllow  Overlap = "allow"  // it starts its run
)

// Missed says which ticks start a run when they are over a minute late.
type Missed string

// The policies for missed ticks.
const (
	MissedLast Missed = "last" // the latest, unless another is on time
	MissedAll  Missed = "all"  // each, in order
	MissedSkip Missed = "skip" // none
)

// ScheduleLabel is the label that has, on each run of a schedule, that schedule's name.
const ScheduleLabel = "schedule"

// MaxScheduleInput is the most bytes in a schedule's input.
const MaxScheduleInput = 64 << 10

// Schedule is a schedule as it stands.
type Schedule struct {
	ScheduleSpec
	Paused bool        `json:"paused"`
	Next   []time.Time `json:"next" doc:"Its next five ticks, with the offset of its time zone. Empty during a pause."`

	LastRun  RunID     `json:"lastRun,omitzero"`
	LastTick time.Time `json:"lastTick,omitzero" doc:"The time that the last run was started for."`
	Error    string    `json:"error,omitzero" doc:"Why the latest tick could not start its run."`

	Started     int `json:"started" doc:"How many runs it has started."`
	Overlapped  int `json:"overlapped" doc:"How many ticks started nothing because an earlier run was under way."`
	MissedTicks int `json:"missedTicks" doc:"How many started nothing because they were late."`

	Changed   time.Time `json:"changed" doc:"When it was last set, paused or continued."`
	ChangedBy string    `json:"changedBy,omitzero"`
}
