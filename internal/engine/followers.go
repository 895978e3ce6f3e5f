package engine

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// followers are those who wait for the next commit of some run. They read the store themselves, so they cost the
// writer no more than closing a channel.
type followers struct {
	lock sync.Mutex
	runs map[protocol.RunID]*following
}

type following struct {
	changed chan struct{}
	count   int
}

func (f *followers) follow(id protocol.RunID) (changed <-chan struct{}, leave func()) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.runs == nil {
		f.runs = map[protocol.RunID]*following{}
	}
	if f.runs[id] == nil {
		f.runs[id] = &following{changed: make(chan struct{})}
	}
	run := f.runs[id]
	run.count++
	return run.changed, func() {
		f.lock.Lock()
		defer f.lock.Unlock()
		if run.count--; run.count == 0 && f.runs[id] == run {
			delete(f.runs, id)
		}
	}
}

func (f *followers) tell(committed []*liveRun) {
	f.lock.Lock()
	defer f.lock.Unlock()
	for i := 0; i < len(committed) && len(f.runs) > 0; i++ {
		if run := f.runs[committed[i].ID]; run != nil {
			close(run.changed)
			delete(f.runs, committed[i].ID)
		}
	}
}

// lookAgain bounds the wait for a commit that was not told: a doubtful one, or one by the run's next owner.
const lookAgain = 2 * time.Second

// AwaitEvent implements [protocol.RunWatcher].
func (e *Engine) AwaitEvent(ctx context.Context, id protocol.RunID, seen int, wait time.Duration) (int, error) {
	for deadline := time.Now().Add(min(wait, protocol.MaxWait)); ; {
		changed, leave := e.core.followers.follow(id) // before the reading, so that no commit falls between them
		latest, err := e.LatestEvent(ctx, id)
		if err != nil || latest > seen || time.Until(deadline) <= 0 || e.Ready(ctx) != nil {
			leave()
			return latest, err
		}
		select {
		case <-changed:
		case <-time.After(min(time.Until(deadline), lookAgain)):
		case <-e.stopped:
		case <-ctx.Done():
		}
		leave()
		if ctx.Err() != nil {
			return latest, ctx.Err()
		}
	}
}

// LatestEvent returns the Seq of a run's latest event.
func (r *Reader) LatestEvent(ctx context.Context, id protocol.RunID) (int, error) {
	row, err := r.store.Head(ctx, id)
	if err != nil || row == nil {
		return 0, refusal(cmp.Or(err, noRun(id)))
	}
	tail, err := decodeIndex(id, row.Tail)
	if len(tail.spans) == 0 {
		return int(tail.after), refusal(err)
	}
	return int(tail.spans[len(tail.spans)-1].last), nil
}
