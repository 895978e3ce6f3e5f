package desk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/throttle"
	"github.com/segno-flow/segno/protocol"
)

func (d *Desk) completeAsCustomer(ctx context.Context, req protocol.CompleteRequest) (*protocol.Run, error) {
	view, err := d.Run(ctx, req.Run, 0)
	if err != nil {
		return nil, err
	}
	if _, own := view.Tasks[req.Task]; !own {
		return nil, noTask(req.Task)
	}
	if err := d.checkFiles(ctx, req.Run, req.Output); err != nil {
		return nil, err
	}
	run, err := d.engine.Complete(ctx, req)
	return d.show(ctx, run, d.reword(ctx, err, req.Run, func(now *protocol.Run) *protocol.Error {
		return conflict("can't complete %s: %s", req.Task, obstacle(now, req.Task, req.Revision))
	}))
}

// Resume implements [protocol.Service].
func (d *Desk) Resume(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	if !auth.From(ctx).Is(auth.Link) {
		return d.Service.Resume(ctx, id)
	}
	if _, err := d.reach(ctx, id); err != nil {
		return nil, err
	}
	if err := d.allowGoingBack(ctx); err != nil {
		return nil, err
	}
	run, err := d.engine.Resume(ctx, id)
	return d.show(ctx, run, d.reword(ctx, err, id, func(*protocol.Run) *protocol.Error {
		return conflict("can't resume: the run is not going on")
	}))
}

// Reset implements [protocol.Service].
func (d *Desk) Reset(ctx context.Context, req protocol.ResetRequest) (*protocol.Run, error) {
	if !auth.From(ctx).Is(auth.Link) {
		return d.Service.Reset(ctx, req)
	}
	if req.Force {
		return nil, protocol.Errorf(protocol.Forbidden, "only an admin may force a reset")
	}
	view, err := d.Run(ctx, req.Run, 0)
	if err != nil {
		return nil, err
	}
	refuse := func(now *protocol.Run) *protocol.Error {
		why := "the flow doesn't allow that at present"
		if offer := Offer(now, "reset", req.To); offer != nil && offer.Revision != req.Revision {
			why = staleRevision(offer.Revision, req.Revision)
		}
		refusal := conflict("can't reset to %.100s: %s", req.To, why)
		refusal.Actions = slices.DeleteFunc(slices.Clone(now.Actions), func(a protocol.Action) bool { return a.Do != "reset" })
		return refusal
	}
	if Offer(view, "reset", req.To) == nil {
		return nil, refuse(view)
	}
	if err := d.checkFiles(ctx, req.Run, req.Output); err != nil {
		return nil, err
	}
	if err := d.allowGoingBack(ctx); err != nil {
		return nil, err
	}
	run, err := d.engine.Reset(ctx, req)
	return d.show(ctx, run, d.reword(ctx, err, req.Run, refuse))
}

// A resume or a reset makes services work again, and a stranger could repeat it for ever.
const (
	goBackAtOnce = 20
	goBackEvery  = time.Minute
)

func (d *Desk) allowGoingBack(ctx context.Context) error {
	wait := d.goingBack.Take(time.Now(), throttle.Limit[protocol.RunID]{Key: auth.From(ctx).Run, Burst: goBackAtOnce, Every: goBackEvery})
	if wait == 0 {
		return nil
	}
	refusal := protocol.Errorf(protocol.Overloaded, "You have gone back many times just now. Please try again in a minute.")
	refusal.RetryAfter = wait
	return refusal
}

// reword keeps the engine's reasons for a conflict from a customer, since they may name any task.
func (d *Desk) reword(ctx context.Context, err error, id protocol.RunID, explain func(now *protocol.Run) *protocol.Error) error {
	if !errors.Is(err, protocol.Conflict) {
		return err
	}
	now, err := d.Run(ctx, id, 0)
	if err != nil {
		return err
	}
	return explain(now)
}

// discreet keeps only the kind of the server's own failure, whose text may quote the store.
func discreet(err error) error {
	failure, known := errors.AsType[*protocol.Error](err)
	if !known || !protocol.Temporary(err) {
		return err
	}
	plain := protocol.Errorf(failure.Kind, "the server can't answer at the moment; try again")
	plain.RetryAfter = failure.RetryAfter
	return plain
}

func obstacle(view *protocol.Run, name string, revision int) string {
	switch task := view.Tasks[name]; {
	case view.Status.Ended():
		return "the run is " + string(view.Status)
	case task.Status == protocol.TaskHeld:
		return "it is held until an earlier step has run again"
	case task.Status != protocol.TaskOpen:
		return fmt.Sprintf("it is %s, not open", task.Status)
	case task.Revision != revision:
		return staleRevision(task.Revision, revision)
	}
	return "the run can't take it at present"
}

func staleRevision(now, named int) string {
	return fmt.Sprintf("it is at revision %d, and this request is for revision %d: look at the task again", now, named)
}

func conflict(format string, args ...any) *protocol.Error {
	return protocol.Errorf(protocol.Conflict, format, args...)
}
