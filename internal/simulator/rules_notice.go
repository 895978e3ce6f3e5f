package simulator

import (
	"math"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

const completionQueue = "endings"

// noticePlace lets a run's notices be followed as the executions of one more task.
var noticePlace = &place{Task: &flow.Task{Name: protocol.NoticeTask, Kind: flow.KindWorker, Queue: completionQueue, Retries: new(math.MaxInt)}}

// noticeRules take the place of rules for the events of a notice.
var noticeRules = map[protocol.EventType][]rule{
	protocol.EventTaskOpened:    {opensOnce, followsAnEnding},
	protocol.EventTaskClaimed:   {isOpen, isHeldByOneWorker, isAdmitted},
	protocol.EventAttemptFailed: {isOpen, isTheAttemptsOwnEnd},
	protocol.EventTaskDone:      {isOpen, isTheAttemptsOwnEnd},
	protocol.EventTaskFailed:    {isOpen, isTheAttemptsOwnEnd, isGivenUpByItsWorker},
}

var endings = map[protocol.EventType]protocol.RunStatus{
	protocol.EventRunCompleted: protocol.Completed, protocol.EventRunFailed: protocol.Failed, protocol.EventRunCancelled: protocol.Cancelled,
}

// followEndings keeps the list of the endings that are still to be told.
func (r *record) followEndings(e *protocol.Event) {
	if status, ends := endings[e.Type]; ends && r.view.Parent == 0 && r.starts[r.events[0].Actor].Notify != "" {
		if r.untold = append(r.untold, status); len(r.untold) > 1 {
			r.report.Tally["an ending behind another"]++
		}
	} else if e.Task == protocol.NoticeTask && (e.Type == protocol.EventTaskDone || e.Type == protocol.EventTaskFailed) {
		r.untold = r.untold[1:]
	}
}

func followsAnEnding(r *record, _ *task, _ *protocol.Event) {
	r.require(len(r.untold) > 0, "a notice opens, but there is no ending to tell of")
}

func isGivenUpByItsWorker(r *record, _ *task, e *protocol.Event) {
	r.require(e.Error.Final || e.Error.Code == protocol.CodeInvalidOutput, "a notice is given up after %v", e.Error)
}

// checkEndingsAreTold holds after each commit.
func (r *record) checkEndingsAreTold() {
	r.require(len(r.untold) == 0 || r.tasks[protocol.NoticeTask].isOpen(), "no notice is open for the endings %v", r.untold)
}

func (r *record) checkNotice(claim *protocol.Claim) {
	var got protocol.Notice
	want := protocol.Notice{Run: r.id, Flow: r.flow.Name, Key: r.view.Key, Status: r.untold[0], Output: protocol.JSON("null")}
	if want.Status == protocol.Completed {
		want.Output = protocol.JSON(orNull(string(r.view.Output)))
	}
	err := json.Unmarshal(claim.Input, &got)
	r.require(err == nil && reflect.DeepEqual(got, want), "a notice says %s, but the endings to tell of are %v", claim.Input, r.untold)
}
