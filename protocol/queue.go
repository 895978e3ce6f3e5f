package protocol

import (
	"strconv"
	"strings"
	"time"
)

// QueueSettings govern a queue, across all nodes. The zero value lets every task through.
type QueueSettings struct {
	Paused   bool `json:"paused" doc:"No task is handed out. Those that workers hold go on."`
	Limit    int  `json:"limit" doc:"The most tasks that workers hold at once; 0 is no limit."`
	Rate     Rate `json:"rate" doc:"How fast tasks are handed out at most, like 100/s, 30/m or 5/10s; 0 is no limit."`
	Priority int  `json:"priority" doc:"Added to that of each run, when a worker has several queues to choose from."`
}

// QueueChange changes those of a queue's settings that are not nil.
type QueueChange struct {
	Queue    string `json:"-"`
	Paused   *bool  `json:"paused,omitzero"`
	Limit    *int   `json:"limit,omitzero"`
	Rate     *Rate  `json:"rate,omitzero"`
	Priority *int   `json:"priority,omitzero"`
}

// Queue is a queue as it stands.
type Queue struct {
	Name string `json:"name"`
	QueueSettings
	Backlog    int      `json:"backlog" doc:"Tasks that wait for a worker."`
	OldestWait Duration `json:"oldestWait"`
	Running    int      `json:"running" doc:"Tasks that workers hold."`
	Workers    int      `json:"workers" doc:"Those that hold its tasks, or have asked for some within half a lease."`
	Slots      int      `json:"slots" doc:"How many tasks those workers can hold."`
	BusySlots  int      `json:"busySlots" doc:"How many they do hold, of any queue."`
	NoWorker   bool     `json:"noWorker" doc:"It has work and no worker."`
}

// Rate is so many tasks in so much time. The zero Rate is no limit.
type Rate struct {
	Tasks int
	Per   time.Duration
}

func (r Rate) String() string {
	if r.Tasks == 0 {
		return "0"
	}
	per, isUnit := map[time.Duration]string{time.Second: "s", time.Minute: "m", time.Hour: "h"}[r.Per]
	if !isUnit {
		per = r.Per.String()
	}
	return strconv.Itoa(r.Tasks) + "/" + per
}

// MarshalText implements [encoding.TextMarshaler].
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *Rate) UnmarshalText(text []byte) error {
	if string(text) == "0" {
		*r = Rate{}
		return nil
	}
	count, unit, _ := strings.Cut(string(text), "/")
	if unit == "s" || unit == "m" || unit == "h" {
		unit = "1" + unit
	}
	tasks, badCount := strconv.ParseUint(count, 10, 30)
	per, badUnit := time.ParseDuration(unit)
	if badCount != nil || badUnit != nil || tasks == 0 || per < time.Millisecond {
		return Errorf(Invalid, "%.40q is not a rate: write it like 100/s, 30/m or 5/10s, or 0 for no limit", text)
	}
	*r = Rate{int(tasks), per}
	return nil
}

// NoticeTask is the name of the task that tells a completion queue of a run's ending. Its input is a [Notice].
const NoticeTask = ReservedPrefix + "notify"

// Notice says how a run ended.
type Notice struct {
	Run    RunID     `json:"run"`
	Flow   string    `json:"flow"`
	Key    string    `json:"key"`
	Status RunStatus `json:"status"`
	Output JSON      `json:"output"`
}
