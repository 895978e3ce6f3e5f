package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// Observer counts what an engine does. The writer waits for it.
type Observer interface {
	// Happened is given what a step has committed, and must not keep the slice.
	Happened([]Fact)
	// Committed follows each write to the store, and each check of the store that fails.
	Committed(took time.Duration, runs int, err error)
	// Refused names a limit that has turned a call away. Any goroutine may call it.
	Refused(limit string)
}

// Fact is one thing that has happened to a run.
type Fact struct {
	Kind   FactKind
	Flow   string
	Queue  string        // empty for a run and for a task without one; the notices to all queues have [protocol.NoticeTask]
	Status string        // of what has ended
	Took   time.Duration // likewise

	run     *machine.Run
	node    flow.NodeID
	opened  machine.Seq // the event that names its span
	attempt uint32
	task    string // at which the run failed or is stuck
	code    string
}

// FactKind is the kind of a [Fact].
type FactKind uint8

// The kinds of fact.
const (
	RunStarted FactKind = iota
	RunEnded
	RunStuck
	AttemptStarted
	AttemptFailed // and the execution goes on
	ExecutionEnded
)

// noteEvent keeps an event of the present turn until the commit, if it is worth telling.
func (c *Core) noteEvent(e *machine.Event) {
	switch e.Type.Name() {
	case protocol.EventTaskClaimed:
		c.noteTask(AttemptStarted, e.Node, e.Attempt)
	case protocol.EventAttemptFailed:
		c.noteTask(AttemptFailed, e.Node, e.Attempt)
	case protocol.EventRunStarted:
		c.note(RunStarted)
	case protocol.EventRunStuck:
		f := c.note(RunStuck)
		f.task, f.code = c.turn.TaskName(e.Node), codeOf(c.turn.TaskFailure(e.Node))
	case protocol.EventRunCompleted, protocol.EventRunFailed, protocol.EventRunCancelled:
		c.noteEnding()
	}
}

func (c *Core) note(kind FactKind) *Fact {
	c.facts = append(c.facts, Fact{Kind: kind, Flow: c.turn.Plan.Flow.Name, run: c.turn.Run})
	return &c.facts[len(c.facts)-1]
}

func (c *Core) noteTask(kind FactKind, node flow.NodeID, attempt uint32) *Fact {
	f := c.note(kind)
	f.node, f.attempt = node, attempt
	if f.run.IsNotice(node) {
		f.Queue = protocol.NoticeTask // callers make up the names of completion queues
	} else if f.run.IsQueued(node) {
		f.Queue = f.run.Queue(node)
	}
	return f
}

func (c *Core) noteEnding() {
	f := c.note(RunEnded)
	f.Status, f.Took = string(f.run.Status()), c.since(f.run.Started)
	if failure := f.run.Failure(); failure != nil {
		f.task, f.code = failure.Task, failure.Code
	}
	if c.config.Spans != nil && f.run.Retried() {
		f.opened = f.run.LastSeq // the run's own span went out with its first ending
	}
}

// noteSettled keeps the executions that the present turn has ended.
func (c *Core) noteSettled() {
	for _, s := range c.turn.Settled {
		f := c.noteTask(ExecutionEnded, s.Node, s.Attempts)
		f.Status, f.Took, f.opened = string(s.Status), c.since(s.Since), s.Opened
		if c.config.Spans != nil && s.Status != protocol.TaskDone {
			f.code = codeOf(f.run.TaskFailure(s.Node))
		}
	}
}

func (c *Core) since(start machine.Time) time.Duration {
	return time.Duration(max(c.now-start, 0)) * time.Millisecond
}

// codeOf leaves out the message, which may quote a payload.
func codeOf(failure *protocol.Failure) string {
	if failure == nil {
		return ""
	}
	return failure.Code
}

// tellFacts follows a commit. A step that fails drops its facts with all else.
func (c *Core) tellFacts() {
	if len(c.facts) == 0 {
		return
	}
	if c.config.Observer != nil {
		c.config.Observer.Happened(c.facts)
	}
	verbose := c.config.Log.Enabled(c.ctx, slog.LevelDebug)
	for i := range c.facts {
		f := &c.facts[i]
		if verbose || f.Kind == RunStuck || f.Kind == RunEnded && f.Status == string(protocol.Failed) {
			c.logFact(f)
		}
		if c.config.Spans != nil && (f.Kind == RunEnded || f.Kind == ExecutionEnded) {
			c.exportSpan(f)
		}
	}
	c.facts = emptied(c.facts)
}

func (c *Core) logFact(f *Fact) {
	log := func(level slog.Level, message string, more ...any) {
		c.config.Log.Log(c.ctx, level, message, append([]any{"run", f.run.ID, "flow", f.Flow}, more...)...)
	}
	switch task := f.run.TaskName(f.node); {
	case f.Kind == RunStuck:
		log(slog.LevelError, "a run is stuck: retry or skip its compensation", "task", f.task, "code", f.code)
	case f.Kind == RunEnded && f.Status == string(protocol.Failed):
		log(slog.LevelWarn, "a run failed", "task", f.task, "code", f.code)
	case f.Kind == RunEnded:
		log(slog.LevelDebug, "a run ended", "status", f.Status)
	case f.Kind == RunStarted:
		log(slog.LevelDebug, "a run started", "version", f.run.Version)
	case f.Kind == AttemptStarted:
		log(slog.LevelDebug, "an attempt started", "task", task, "attempt", f.attempt)
	case f.Kind == AttemptFailed:
		log(slog.LevelDebug, "an attempt failed", "task", task, "attempt", f.attempt)
	default:
		log(slog.LevelDebug, "a task ended", "task", task, "status", f.Status)
	}
}

// timedStore times commits for an observer, which a core can't, having no clock.
type timedStore struct {
	store.Store
	observer Observer
}

func timed(st store.Store, observer Observer) store.Store {
	if observer == nil {
		return st
	}
	return timedStore{st, observer}
}

func (s timedStore) Commit(ctx context.Context, batch *store.Batch) error {
	began := time.Now()
	err := s.Store.Commit(ctx, batch)
	if err != nil || !batch.Empty() {
		s.observer.Committed(time.Since(began), len(batch.Created)+len(batch.Advanced)+len(batch.Moved), err)
	}
	return err
}
