package main

import (
	"context"
	"fmt"
	"os"

	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/protocol"
)

type inboxCommand struct {
	List     inboxListCommand `cmd:"" default:"withargs" help:"List the open tasks of your roles, the most urgent and then the oldest first."`
	Claim    claimCommand     `cmd:"" help:"Take a task, so that nobody else can complete it."`
	Release  releaseCommand   `cmd:"" help:"Put a task back for anyone of its role."`
	Reassign reassignCommand  `cmd:"" help:"Give a task to someone."`
}

func (*inboxCommand) Help() string {
	return `You are the name of your token. Answer a task with segno complete.

Examples:

	segno inbox --role underwriter --unclaimed
	segno inbox claim 257 review
	segno inbox reassign 257 review second-shift`
}

type inboxListCommand struct {
	Roles     []string `name:"role" sep:"none" help:"Only tasks of this role; it may be given several times." placeholder:"ROLE"`
	Unclaimed bool     `xor:"list" help:"Only tasks that nobody holds."`
	Claimed   bool     `xor:"list" help:"Only tasks that someone holds."`
	Mine      bool     `xor:"list" help:"Only tasks that you hold."`
	Limit     int      `default:"100" help:"The most tasks to list; ${default} by default." placeholder:"N"`
	After     string   `help:"Go on after an earlier page." placeholder:"NEXT"`
	remote
}

func (c *inboxListCommand) Run(ctx context.Context) error {
	req := protocol.InboxRequest{Roles: c.Roles, Limit: c.Limit, After: c.After}
	switch {
	case c.Unclaimed:
		req.List = protocol.Unclaimed
	case c.Claimed:
		req.List = protocol.Claimed
	case c.Mine:
		req.List = protocol.Mine
	}
	page, err := c.server.StaffTasks(ctx, req)
	if err != nil {
		return err
	}
	if page.Next != "" && !c.JSON {
		defer fmt.Fprintf(os.Stderr, "There are more: add --after=%s\n", page.Next)
	}
	return c.print(page, func() string { return render.Inbox(page.Tasks) })
}

// assignment is what claim, release and reassign have in common.
type assignment struct {
	runArgument
	Task     string `arg:"" help:"The name of an open task of staff."`
	Revision uint32 `short:"r" help:"The task's revision, as segno inbox gives it." placeholder:"N"`
	From     string `help:"Who holds it now, if you take it from someone else." placeholder:"NAME"`
	remote
}

func (a *assignment) send(ctx context.Context, do protocol.Assignment, to string) error {
	run, err := a.server.Assign(ctx, protocol.AssignRequest{Run: a.ID, Task: a.Task, Do: do, Revision: int(a.Revision), To: to, From: a.From})
	if err != nil {
		return err
	}
	return a.print(run, func() string { return render.Holder(a.Task, run.Tasks[a.Task]) })
}

type claimCommand struct{ assignment }

func (c *claimCommand) Run(ctx context.Context) error { return c.send(ctx, protocol.ClaimTask, "") }

type releaseCommand struct{ assignment }

func (c *releaseCommand) Run(ctx context.Context) error { return c.send(ctx, protocol.ReleaseTask, "") }

type reassignCommand struct {
	assignment
	To string `arg:"" help:"The name of their token, or that with which they log in."`
}

func (c *reassignCommand) Run(ctx context.Context) error {
	return c.send(ctx, protocol.ReassignTask, c.To)
}
