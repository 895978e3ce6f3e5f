package auth

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// Checked returns a service that does only what the identity in each call's context may do. The API and the pages
// both stand on it. It has nothing for links and staff, who see a run only through a view of their own.
func Checked(next protocol.Service) protocol.Service { return checked{next} }

// checked doesn't embed the service, so that a new method can't be called before it has a rule here.
type checked struct{ next protocol.Service }

// allowFlow refuses a flow that is not the caller's, whether or not it exists.
func allowFlow(ctx context.Context, rule Rule, flow string) (*Identity, error) {
	id, err := Require(ctx, rule)
	if err == nil && !id.HasFlow(flow) {
		err = protocol.Errorf(protocol.Forbidden, "%s may not use the flow %.80q, only: %s", id.Name, flow, strings.Join(id.Flows, ", "))
	}
	return id, err
}

// AllowRun returns nil if the rule admits the caller and the run, or the one that it descends from, is of one of the
// caller's flows. Any other run looks like one that doesn't exist.
func AllowRun(ctx context.Context, service protocol.Service, rule Rule, run protocol.RunID) error {
	_, err := checked{service}.allowRun(ctx, rule, run)
	return err
}

// allowRun returns the run if it had to read it, which is only for a client.
func (c checked) allowRun(ctx context.Context, rule Rule, run protocol.RunID) (*protocol.Run, error) {
	id, err := Require(ctx, rule)
	if err != nil || id.Is(Readers) {
		return nil, err
	}
	found, err := c.next.Run(ctx, run, 0)
	owner := found
	if err == nil && !id.HasFlow(found.Flow) && found.Parent != 0 {
		owner, err = c.next.Run(ctx, found.Root, 0)
	}
	if err == nil && !id.HasFlow(owner.Flow) || errors.Is(err, protocol.NotFound) {
		return nil, protocol.Errorf(protocol.NotFound, "there is no run %s", run)
	}
	return found, err
}

// allowAnswer keeps a client from answering in place of staff.
func (c checked) allowAnswer(ctx context.Context, run protocol.RunID, task string) error {
	found, err := c.allowRun(ctx, Drivers, run)
	if found == nil || err != nil {
		return err
	}
	name, _, _ := strings.Cut(task, "[") // an item has the role of its task
	if id, role := From(ctx), found.Tasks[name].Role; role != "" && !id.HasStaffRole(role) {
		return protocol.Errorf(protocol.Forbidden, "%s is for staff with the role %s, which %s doesn't have", name, role, id.Name)
	}
	return nil
}

// onRun does a command to a run, if the rule and the caller's flows allow.
func onRun[T any](ctx context.Context, c checked, rule Rule, run protocol.RunID, do func() (*T, error)) (*T, error) {
	if _, err := c.allowRun(ctx, rule, run); err != nil {
		return nil, err
	}
	return do()
}

func (c checked) Deploy(ctx context.Context, req protocol.DeployRequest) (*protocol.Deployment, error) {
	if _, err := Require(ctx, Operators); err != nil {
		return nil, err
	}
	return c.next.Deploy(ctx, req)
}

func (c checked) Flows(ctx context.Context) ([]protocol.Deployment, error) {
	id, err := Require(ctx, Readers|Client)
	if err != nil {
		return nil, err
	}
	flows, err := c.next.Flows(ctx)
	return slices.DeleteFunc(slices.Clone(flows), func(f protocol.Deployment) bool { return !id.HasFlow(f.Name) }), err
}

func (c checked) Flow(ctx context.Context, name string, version int) (*protocol.Definition, error) {
	if _, err := allowFlow(ctx, Readers|Client, name); err != nil {
		return nil, err
	}
	return c.next.Flow(ctx, name, version)
}

func (c checked) Start(ctx context.Context, req protocol.StartRequest) (*protocol.Run, error) {
	id, err := allowFlow(ctx, Drivers, req.Flow)
	if err == nil && req.Notify != "" && !id.Is(Operators) {
		err = allowQueues(id, req.Notify) // or it could put tasks of its own making before any worker
	}
	if err != nil {
		return nil, err
	}
	return c.next.Start(ctx, req)
}

func (c checked) Run(ctx context.Context, id protocol.RunID, wait time.Duration) (*protocol.Run, error) {
	if run, err := c.allowRun(ctx, Readers|Client, id); err != nil || run != nil && wait == 0 {
		return run, err
	}
	return c.next.Run(ctx, id, wait)
}

func (c checked) Runs(ctx context.Context, req protocol.ListRequest) (*protocol.RunPage, error) {
	if id := From(ctx); req.Flow == "" && id.Is(Client) && !slices.Contains(id.Flows, "*") {
		if req.Flow = id.Flows[0]; len(id.Flows) > 1 || strings.HasSuffix(req.Flow, "*") {
			return nil, protocol.Errorf(protocol.Forbidden,
				"%s may list only the runs of its own flows, so name one as the flow: %s", id.Name, strings.Join(id.Flows, ", "))
		}
	}
	if _, err := allowFlow(ctx, Readers|Client, req.Flow); err != nil {
		return nil, err
	}
	return c.next.Runs(ctx, req)
}

func (c checked) History(ctx context.Context, req protocol.HistoryRequest) (*protocol.History, error) {
	return onRun(ctx, c, Readers|Client, req.Run, func() (*protocol.History, error) { return c.next.History(ctx, req) })
}

func (c checked) Complete(ctx context.Context, req protocol.CompleteRequest) (*protocol.Run, error) {
	if err := c.allowAnswer(ctx, req.Run, req.Task); err != nil {
		return nil, err
	}
	return c.next.Complete(ctx, req)
}

func (c checked) Reset(ctx context.Context, req protocol.ResetRequest) (*protocol.Run, error) {
	if req.Force && !From(ctx).Is(Admin) {
		return nil, protocol.Errorf(protocol.Forbidden, "only an admin may force a reset")
	}
	answered := ""
	if len(req.Output) > 0 {
		answered = req.To
	}
	if err := c.allowAnswer(ctx, req.Run, answered); err != nil {
		return nil, err
	}
	return c.next.Reset(ctx, req)
}

func (c checked) Signal(ctx context.Context, req protocol.SignalRequest) (*protocol.Run, error) {
	return onRun(ctx, c, Drivers, req.Run, func() (*protocol.Run, error) { return c.next.Signal(ctx, req) })
}

func (c checked) Resume(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	return onRun(ctx, c, Drivers, id, func() (*protocol.Run, error) { return c.next.Resume(ctx, id) })
}

func (c checked) Cancel(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	return onRun(ctx, c, Drivers, id, func() (*protocol.Run, error) { return c.next.Cancel(ctx, id) })
}

func (c checked) Retry(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	return onRun(ctx, c, Drivers, id, func() (*protocol.Run, error) { return c.next.Retry(ctx, id) })
}

func (c checked) Skip(ctx context.Context, id protocol.RunID, task string) (*protocol.Run, error) {
	return onRun(ctx, c, Operators, id, func() (*protocol.Run, error) { return c.next.Skip(ctx, id, task) })
}
