package demo

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/examples/cafe"
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/cli"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

// narrate tells what is new in the run's history.
func (t *tour) narrate(ctx context.Context) error {
	history, err := cli.History(ctx, t.server, protocol.HistoryRequest{Run: t.run.ID, After: t.told})
	if err != nil {
		return err
	}
	for _, event := range history.Events {
		t.narrateEvent(event)
		t.told = event.Seq
	}
	return nil
}

func (t *tour) narrateEvent(event protocol.Event) {
	kind := flow.Kind(t.run.Tasks[event.Task].Kind)
	switch {
	case event.Type == protocol.EventTaskOpened && event.Reason == protocol.ReasonResume:
		t.tell(yellow, "↻", event.Task, "runs again: it went cold while you were away")
	case event.Type == protocol.EventTaskOpened && kind == flow.KindAsync:
		t.tell(yellow, "…", event.Task, "goes to a worker, and the flow goes on")
	case event.Type == protocol.EventTaskDone && kind != flow.KindCustomer:
		var report cafe.Report
		_ = json.Unmarshal(event.Output, &report) // a task that says nothing is still done
		t.tell(green, "✓", event.Task, report.Says)
	case event.Type == protocol.EventRunReset:
		t.tell(yellow, "↶", event.Task, "all that came after it is undone")
	case event.Type == protocol.EventTaskKept:
		t.tell(green, "·", event.Task, "is non-resettable, so your answer stands")
	case event.Error != nil:
		t.tell(yellow, "!", event.Task, event.Error.Error())
	}
}

func (t *tour) tell(look style, mark, task, text string) {
	t.printf("  %s %-22s  %s\n", t.styled(look, mark), render.Line(task), render.Line(text))
}
