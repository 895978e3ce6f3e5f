package migration

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // the flow
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/protocol"
)

//go:embed controller.flow
var controllerFlow string

const flowPrefix = "migration_"

func (j *job) flowName() string { return flowPrefix + j.state.ID }

// queues begins the names of the queues. It has the rules in it, so that no worker gets a task of other rules.
func (j *job) queues() string { return j.flowName() + "." + j.version }

// engine returns the given engine, or embeds one. On PostgreSQL that is a node among those of the other workers.
func (j *job) engine(ctx context.Context) (protocol.Service, error) {
	if engine := cmp.Or(j.options.Engine, j.embedded); engine != nil {
		return engine, nil
	}
	options := segno.Options{Log: slog.New(engineLog{j.options.Log.Handler()})}
	if j.options.Listen == "" {
		options.Token = rand.Text() // no one will ask, so none is kept
	}
	engine, err := segno.Open(ctx, j.db.EngineStore(), options)
	if err != nil {
		return nil, err
	}
	j.closers = append(j.closers, func() { _ = engine.Close() })
	if j.options.Listen != "" {
		url, err := engine.Listen(j.options.Listen)
		if err != nil {
			return nil, err
		}
		j.options.Log.Info("serving the controller", "url", url)
	}
	j.embedded = engine
	return engine, nil
}

// conduct takes the last round through the stages, as a run of the controller's flow.
func (j *job) conduct(ctx context.Context) error {
	engine, err := j.engine(ctx)
	if err != nil {
		return err
	}
	run, err := j.start(ctx, engine)
	if err != nil {
		return fmt.Errorf("starting the controller: %w", err)
	}
	working, stop := context.WithCancel(ctx)
	group, working := errgroup.WithContext(working)
	group.Go(func() error { return j.serve(working, engine, true) })
	group.Go(func() error { return j.watch(working) })
	for err == nil && !run.Status.Ended() {
		id := run.ID
		var latest *protocol.Run
		if latest, err = patiently(working, func() (*protocol.Run, error) { return engine.Run(working, id, time.Minute) }); err == nil {
			run = latest
		}
	}
	stop()
	if err != nil { // so that workers elsewhere stop too
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, _ = engine.Cancel(closing, run.ID) // or else the next run does
	}
	return j.verdict(ctx, run, cmp.Or(group.Wait(), err))
}

func (j *job) verdict(ctx context.Context, run *protocol.Run, err error) error {
	switch own := j.failure.Load(); {
	case run.Status == protocol.Completed:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the migration was stopped, and goes on when it is run again: %w", ctx.Err())
	case err != nil:
		return err
	case run.Error == nil:
		return fmt.Errorf("the controller's run %s was cancelled: run the migration again to go on", run.ID)
	case run.Error.Code == codeBudget:
		l, err := j.layout(ctx, j.state.last())
		if err != nil {
			return err
		}
		return cmp.Or(j.checkBudget(ctx, l), error(run.Error))
	case own != nil:
		return *own
	}
	return fmt.Errorf("the task %s failed: %s", run.Error.Task, run.Error.Message)
}

// start replaces any run that a killed controller left, which spares the wait for its leases to lapse.
func (j *job) start(ctx context.Context, engine protocol.Service) (*protocol.Run, error) {
	source := strings.NewReplacer("{flow}", j.flowName(), "{queues}", j.queues()).Replace(controllerFlow)
	input := runInput{Name: j.plan.Name, Round: len(j.state.Rounds) - 1}
	largestFirst := func(a, b *plan.Source) int { return cmp.Compare(sizeOf(b), sizeOf(a)) }
	for _, s := range slices.SortedStableFunc(slices.Values(j.plan.Sources), largestFirst) {
		input.Sources = append(input.Sources, s.Name)
	}
	key := j.plan.Name + "-" + strings.ToLower(rand.Text()[:8])
	return patiently(ctx, func() (*protocol.Run, error) {
		if _, err := engine.Deploy(ctx, protocol.DeployRequest{Source: source}); err != nil {
			return nil, err
		}
		left, err := engine.Runs(ctx, protocol.ListRequest{Flow: j.flowName(), Status: protocol.Running})
		if err != nil {
			return nil, err
		}
		for _, run := range left.Runs {
			if run.Key == key {
				continue
			}
			if _, err := engine.Cancel(ctx, run.ID); err != nil && !errors.Is(err, protocol.Conflict) {
				return nil, err
			}
		}
		return engine.Start(ctx, protocol.StartRequest{Flow: j.flowName(), Key: key, Input: encode(input)})
	})
}

type runInput struct {
	Name    string   `json:"name"`
	Round   int      `json:"round"`
	Sources []string `json:"sources"`
}

// patiently repeats a call while the engine is unavailable, as it is while its nodes take over from one that died.
func patiently[T any](ctx context.Context, call func() (T, error)) (T, error) {
	const tries = 30
	for try := 0; ; try++ {
		result, err := call()
		if !protocol.Temporary(err) || try == tries || !pause.For(ctx, pause.Backoff(try)) {
			return result, err
		}
	}
}
