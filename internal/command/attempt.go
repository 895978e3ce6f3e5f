package command

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/segno-flow/segno/internal/supervise"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

// attempt is one run of the command.
type attempt struct {
	*Command
	claim protocol.Claim
	links protocol.Links
	files files
}

func (a *attempt) run(ctx context.Context) (protocol.JSON, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capture{overflow: stop}, &tail{echo: a.config.Stderr}
	cmd := &exec.Cmd{Path: a.path, Stdout: stdout, Stderr: stderr}
	outputFile, err := a.prepare(ctx, cmd)
	if ctx.Err() != nil {
		return nil, stopped(ctx)
	}
	if err != nil {
		return nil, unprepared(err)
	}
	process, err := supervise.Start(cmd)
	if err != nil {
		return nil, notStarted(a.path, err)
	}
	defer context.AfterFunc(running, func() { process.Stop(a.grace(running)) })()
	switch exit := process.Wait(); {
	case stdout.overflowed:
		return nil, errFlood
	case exit.Stopped:
		return nil, stopped(running)
	case exit.Err != nil:
		return nil, unusable("reading the command's output: %v", exit.Err)
	case exit.Code != 0:
		return nil, failed(a.config.Args[0], exit, stderr.String())
	case outputFile != "":
		return a.files.store(ctx, outputFile)
	}
	return readOutput(stdout.text.Bytes(), a.config.Stdout)
}

// grace is how long a command has to end once it is asked to. A lease must outlast it, since a compensation waits
// no longer than that, and a worker that is stopping has only a moment left to report.
func (a *attempt) grace(running context.Context) time.Duration {
	longest := 5 * time.Second
	if errors.Is(context.Cause(running), worker.ErrStopped) {
		longest = time.Second
	}
	return min(longest, time.Duration(a.claim.Lease)/3)
}

// prepare returns the path of the file that is to be the output, if there is one.
func (a *attempt) prepare(ctx context.Context, cmd *exec.Cmd) (outputFile string, err error) {
	if cmd.Env, err = a.environment(ctx); err != nil {
		return "", err
	}
	if cmd.Stdin, err = a.stdin(ctx); err != nil {
		return "", err
	}
	if cmd.Args, err = a.expandArguments(ctx); err != nil {
		return "", err
	}
	switch {
	case a.arguments.output != "":
		cmd.Stdout = &tail{echo: a.config.Stderr}
		return a.files.path(a.arguments.output)
	case a.config.Stdout == File:
		file, err := a.files.create("output")
		if err != nil {
			return "", err
		}
		cmd.Stdout = file
		return file.Name(), nil
	}
	return "", nil
}

// environment sets even what is empty, so that nothing is inherited from a task that started this worker.
func (a *attempt) environment(ctx context.Context) (env []string, err error) {
	var previous string
	if a.claim.Previous != nil {
		if previous, err = a.files.write("previous.json", jsonLine(a.claim.Previous)); err != nil {
			return nil, err
		}
	}
	link := &protocol.Link{}
	if a.config.Link {
		if link, err = a.links.Link(ctx, protocol.LinkRequest{Run: a.claim.Run, TaskToken: a.claim.Token}); err != nil {
			return nil, fmt.Errorf("getting the customer's link: %w", err)
		}
	}
	return slices.Concat(a.config.Env, []string{
		"SEGNO_RUN=" + a.claim.Run.String(),
		"SEGNO_TASK=" + a.claim.Task,
		"SEGNO_QUEUE=" + a.claim.Queue,
		"SEGNO_ATTEMPT=" + strconv.Itoa(a.claim.Attempt),
		"SEGNO_REASON=" + string(a.claim.Reason),
		"SEGNO_IDEMPOTENCY_KEY=" + a.claim.IdempotencyKey,
		"SEGNO_UNDOES=" + a.claim.Undoes,
		"SEGNO_PREVIOUS_FILE=" + previous,
		"SEGNO_LINK=" + link.URL,
		"TRACEPARENT=" + a.claim.TraceParent,
		"TRACESTATE=" + a.claim.TraceState,
	}), nil
}
