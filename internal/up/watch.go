package up

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
)

// reminder is how long a start-up may stand still before it says whom it waits for.
const reminder = 5 * time.Second

const protocolHint = "if it doesn't speak the protocol, give it a probe with ready"

// board is the latest news of the stack and of the slots.
type board struct {
	mu      sync.Mutex
	view    *protocol.Stack
	err     error // why there will be no further view
	changed chan struct{}
}

func (b *board) read() (view *protocol.Stack, changed <-chan struct{}, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.view, b.changed, b.err
}

func (b *board) post(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	close(b.changed)
	b.changed = make(chan struct{})
}

// watch keeps the board up to date, and shows what changes.
func (l *launcher) watch(ctx context.Context) {
	shown, _, _ := l.board.read()
	l.showChanges(&protocol.Stack{}, shown)
	for failures, reminded := 0, ""; ; {
		view, err := l.Coordinator.Stack(ctx, protocol.StackRequest{Name: l.File.Name, After: shown.Version, Wait: reminder})
		switch {
		case ctx.Err() != nil:
			return
		case protocol.Temporary(err):
			if failures++; failures == 1 {
				l.say("the processes go on while the coordinator is away: %v", err)
			}
			pause.For(ctx, pause.Backoff(failures))
			continue
		case err != nil:
			l.board.post(func() { l.board.err = err })
			return
		case view.Version == shown.Version && view.Status == protocol.StackStarting && view.Reason != reminded:
			reminded = view.Reason
			l.remind(view)
		}
		l.showChanges(shown, view)
		l.board.post(func() { l.board.view = view })
		shown, failures = view, 0
	}
}

func (l *launcher) remind(view *protocol.Stack) {
	l.say("still %s", view.Reason)
	for _, name := range slices.Sorted(maps.Keys(view.Members)) {
		if m := view.Members[name]; !m.Plain && m.State == protocol.MemberAbsent {
			l.note(name, "has not announced itself yet; %s", protocolHint)
		}
	}
}

func (l *launcher) showChanges(old, view *protocol.Stack) {
	for _, name := range slices.Sorted(maps.Keys(view.Members)) {
		was, m := old.Members[name], view.Members[name]
		if m.Failure != was.Failure && m.Failure != "" {
			l.note(name, "%s", m.Failure)
		}
		switch {
		case m.State == was.State, m.State == protocol.MemberAbsent, m.State == protocol.MemberFailed, m.State == protocol.MemberStopped:
		case len(m.WaitsFor) > 0:
			l.note(name, "%s; %s", m.State, m.Detail)
		default:
			l.note(name, "%s", m.State)
		}
	}
	switch view.Status {
	case old.Status, protocol.StackFailed:
	case protocol.StackDegraded:
		l.say("the stack %s is degraded: %s", view.Name, view.Reason)
	case protocol.StackStandby:
		l.say("the stack %s is partly on standby: %s", view.Name, view.Reason)
	default:
		l.say("the stack %s is %s", view.Name, view.Status)
	}
}
