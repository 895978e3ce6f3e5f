package demo

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

const watchInterval = 50 * time.Millisecond

// tour takes a visitor through an order of coffee. It has no more access to the run than any other client.
type tour struct {
	*screen
	server protocol.Service
	shell  render.Shell

	run  *protocol.Run
	told int // the Seq of the last event that was told
}

// guide goes through orders until the visitor quits.
func (t *tour) guide(ctx context.Context) error {
	t.printf(`Your order is a real run: each step shows the command that would do the same from another terminal.

Type a key and Enter. Enter alone takes the first choice; q quits and deletes the store.
`)
	for {
		err := t.order(ctx)
		if err == nil {
			_, err = t.ask(ctx, another)
		}
		if errors.Is(err, errQuit) || errors.Is(ctx.Err(), context.Canceled) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (t *tour) order(ctx context.Context) (err error) {
	t.printf("\n")
	t.showCommand("start", "coffee")
	if t.run, err = t.server.Start(ctx, protocol.StartRequest{Flow: "coffee"}); err != nil {
		return err
	}
	for t.told = 0; ; {
		task, err := t.watch(ctx)
		if err != nil {
			return err
		}
		if task == "" {
			t.printf("\nThe run is %s. To see all that happened, type this in another terminal:\n", t.run.Status)
			t.printf("  %s\n", t.shell.Command("history", t.run.ID.String()))
			return nil
		}
		if err := t.act(ctx, task); errors.Is(err, protocol.Conflict) {
			t.printf("Someone else has moved the run on: %s\n", render.Line(err.Error()))
		} else if err != nil {
			return err
		}
	}
}

// watch tells what happens until it is the visitor's turn, and returns their task, or "" if the run goes no further.
func (t *tour) watch(ctx context.Context) (task string, err error) {
	for {
		if t.run, err = t.server.Run(ctx, t.run.ID, 0); err != nil {
			return "", err
		}
		if err := t.narrate(ctx); err != nil {
			return "", err
		}
		if task, open := t.allowed("complete"); open || t.run.Status.Ended() || t.run.Status == protocol.Stuck {
			return task, nil
		}
		if !pause.For(ctx, watchInterval) {
			return "", ctx.Err()
		}
	}
}

// allowed reports whether the run allows an action, and on which task.
func (t *tour) allowed(do string) (task string, allowed bool) {
	at := slices.IndexFunc(t.run.Actions, func(a protocol.Action) bool { return a.Do == do })
	if at < 0 {
		return "", false
	}
	return t.run.Actions[at].Task, true
}

func (t *tour) act(ctx context.Context, task string) error {
	var more []choice
	earlier, mayReset := t.allowed("reset")
	if mayReset {
		more = append(more, changeSugar)
	}
	if t.run.Tasks["orderCoffee"].Status == protocol.TaskDone && task != "leaveCafe" {
		more = append(more, leave)
	}
	q, known := questions[task]
	if !known { // the visitor has deployed a coffee flow of their own
		q = question{task, []choice{{"c", "complete it", `{}`}}}
	}
	chosen, err := t.ask(ctx, q, more...)
	if err != nil {
		return err
	}
	if err := t.narrate(ctx); err != nil {
		return err
	}
	switch chosen {
	case leave:
		return t.leaveAndResume(ctx, task)
	case changeSugar:
		t.showAction("reset", earlier)
		_, err = t.server.Reset(ctx, protocol.ResetRequest{Run: t.run.ID, To: earlier, Revision: t.run.Tasks[earlier].Revision})
	default:
		t.showAction("complete", task, "--output", chosen.output)
		_, err = t.server.Complete(ctx, protocol.CompleteRequest{
			Run: t.run.ID, Task: task, Revision: t.run.Tasks[task].Revision, Output: protocol.JSON(chosen.output),
		})
	}
	return err
}

func (t *tour) leaveAndResume(ctx context.Context, task string) error {
	if _, err := t.ask(ctx, comeBack); err != nil {
		return err
	}
	if err := t.narrate(ctx); err != nil {
		return err
	}
	t.showCommand("resume", t.run.ID.String())
	run, err := t.server.Resume(ctx, t.run.ID)
	if err != nil {
		return err
	}
	if err := t.narrate(ctx); err != nil {
		return err
	}
	if waiting := run.Tasks[task]; waiting.Status == protocol.TaskHeld {
		t.tell(yellow, "‖", task, "is held: it waits for "+waiting.WaitsFor)
	} else {
		t.tell(green, "·", task, "is where you left it")
	}
	return nil
}

// showCommand shows how the command line would do what the tour is about to.
func (t *tour) showCommand(args ...string) {
	t.printf("  %s\n", t.styled(faint, "$ "+t.shell.Command(args...)))
}

func (t *tour) showAction(do, task string, more ...string) {
	if revision := t.run.Tasks[task].Revision; revision > 0 {
		more = append(more, "--revision", strconv.Itoa(revision))
	}
	t.showCommand(append([]string{do, t.run.ID.String(), task}, more...)...)
}
