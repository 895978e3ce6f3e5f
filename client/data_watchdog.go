package client

import (
	"context"
	"fmt"
	"time"
)

// stallFactor times the client's timeout is how long a transfer may stand still: a minute by default. Buffers along
// the way make even a steady one move in bursts.
const stallFactor = 6

// watchdog ends a transfer whose server has gone silent, however long one that moves may take.
type watchdog struct {
	caller, ctx context.Context
	cancel      context.CancelFunc
	timer       *time.Timer
	patience    time.Duration
}

func newWatchdog(caller context.Context, timeout time.Duration) *watchdog {
	w := &watchdog{caller: caller, patience: stallFactor * timeout}
	w.ctx, w.cancel = context.WithCancel(caller)
	w.timer = time.AfterFunc(w.patience, w.cancel)
	return w
}

// expect says that it is the server's turn.
func (w *watchdog) expect(extra time.Duration) { w.timer.Reset(w.patience + extra) }

// rest says that it is the caller's turn.
func (w *watchdog) rest() { w.timer.Stop() }

func (w *watchdog) explain(err error) error {
	if w.ctx.Err() != nil {
		return fmt.Errorf("it was silent for %v", w.patience)
	}
	return err
}

func (w *watchdog) close() {
	w.timer.Stop()
	w.cancel()
}
