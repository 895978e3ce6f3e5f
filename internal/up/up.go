// Package up runs the processes of a stack's file, from their start to their orderly end.
package up

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/internal/coordinator/stack"
	"github.com/segno-flow/segno/internal/stackfile"
	"github.com/segno-flow/segno/protocol"
)

// Config says what to bring up, and with which server.
type Config struct {
	File        *stackfile.File
	URL         string // at which the members reach the server
	Coordinator protocol.Coordinator
	Service     protocol.Service
	Tokens      protocol.TokenStore

	Stdout, Stderr io.Writer // each gets that stream of the members; Stderr gets their phases too
	Colour         bool
}

// lastWords is how long the members of a failed stack have to take the report and exit by themselves.
const lastWords = time.Second

// launcher is one bringing up of a stack.
type launcher struct {
	Config
	*screen
	board  board
	levels [][]*slot // providers first
	// windingUp ends when the stack is to stop. From then on no process is started.
	windingUp context.Context
	// interrupted reports whether the user has asked for that.
	interrupted func() bool
}

// Run brings a stack up and keeps it so until ctx ends, the start-up fails or no process is left. It then stops what
// still runs, consumers before their providers.
func Run(ctx context.Context, config Config) error {
	l := &launcher{Config: config, screen: newScreen(config), board: board{changed: make(chan struct{})}}
	if err := l.define(ctx); err != nil {
		return err
	}
	grants, err := l.issueTokens(ctx)
	defer l.revokeTokens(grants, l.board.view.Version)
	if err != nil {
		return err
	}
	l.interrupted = func() bool { return ctx.Err() != nil }
	var windUp context.CancelFunc
	l.windingUp, windUp = context.WithCancel(ctx)
	defer windUp()
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { l.watch(watching) })
	l.startSlots(grants)

	err = l.awaitEnd(ctx)
	windUp()
	stopWatching()
	watcher.Wait()
	l.stopSlots(err != nil)
	return err
}

// define refuses a stack that is up already, since two sets of processes would pass for each other's replicas.
func (l *launcher) define(ctx context.Context) error {
	if err := l.awaitVacancy(ctx); err != nil {
		return err
	}
	// A launcher that was killed has left its members' tokens behind.
	if err := l.revokeMemberTokens(ctx, 0); err != nil {
		return err
	}
	view, err := l.Coordinator.DefineStack(ctx, l.File.Name, l.File.Spec)
	if err != nil {
		return err
	}
	l.board.view = view
	deployed, err := client.DeployFiles(ctx, l.Service, l.File.Flows...)
	for _, flow := range deployed {
		l.say("serving the flow %s, version %d", flow.Name, flow.Version)
	}
	return err
}

func (l *launcher) awaitVacancy(ctx context.Context) error {
	req := protocol.StackRequest{Name: l.File.Name}
	for began := time.Now(); ; {
		view, err := l.Coordinator.Stack(ctx, req)
		if errors.Is(err, protocol.NotFound) || err == nil && !isLive(view) {
			return nil
		} else if err != nil {
			return err
		}
		if req.After == 0 {
			l.say("the stack %s has members already; waiting to see whether they are dead", view.Name)
		}
		silent := max(time.Duration(view.Silence), protocol.DefaultStackSilence) + protocol.MaxReportHold + time.Second
		if req.After, req.Wait = view.Version, silent-time.Since(began); req.Wait <= 0 {
			return fmt.Errorf("the stack %s is up already: stop it, give this one another name, or end it with segno stacks %[1]s --delete", view.Name)
		}
	}
}

func isLive(view *protocol.Stack) bool {
	for _, m := range view.Members {
		if len(m.Instances) > 0 {
			return view.Status != protocol.StackFailed
		}
	}
	return false
}

func (l *launcher) startSlots(grants map[string]grant) {
	for _, group := range stack.NewGraph(l.File.Spec).Groups() {
		if group.Level == len(l.levels) {
			l.levels = append(l.levels, nil)
		}
		for _, name := range group.Members {
			for replica := range max(l.File.Spec.Members[name].Replicas, 1) {
				l.levels[group.Level] = append(l.levels[group.Level], l.startSlot(name, replica+1, grants[name]))
			}
		}
	}
}

// awaitEnd returns why the stack is to stop, or nil if that is no failure.
func (l *launcher) awaitEnd(ctx context.Context) error {
	slots := slices.Concat(l.levels...)
	for {
		view, changed, err := l.board.read()
		switch {
		case err != nil:
			return err
		case view.Status == protocol.StackFailed:
			return fmt.Errorf("the stack %s has failed: %s", view.Name, view.Reason)
		case view.Status != protocol.StackStarting && !slices.ContainsFunc(slots, func(s *slot) bool { return s.active(view) }):
			l.say("no process is left")
			return verdict(slots)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			l.say("stopping, consumers first; a second signal kills all at once")
			return nil
		}
	}
}

func verdict(slots []*slot) error {
	var failed []string
	for _, s := range slots {
		if s.phase() == gaveUp {
			failed = append(failed, s.label)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("these have failed: %s", strings.Join(failed, ", "))
	}
	return nil
}

func (l *launcher) stopSlots(failed bool) {
	if failed {
		patience, cancel := context.WithTimeout(context.Background(), lastWords)
		defer cancel()
		for _, s := range slices.Concat(l.levels...) {
			if s.program.Ready == nil {
				select {
				case <-s.done:
				case <-patience.Done():
				}
			}
		}
	}
	for _, level := range slices.Backward(l.levels) {
		for _, s := range level {
			s.stop()
		}
		for _, s := range level {
			<-s.done
		}
	}
}
