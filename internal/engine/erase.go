package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// A family goes from its first run on: while that exists it may be retried, and undo its children. Once it is gone,
// nothing can reach the others.

// erasedAtOnce is how many entries of the log one step deletes, and then the rest of the run that it is at.
const erasedAtOnce = 4096

// EraseCall deletes runs that have ended before a time, as far as one step may.
type EraseCall struct {
	call
	before   machine.Time
	verdicts []error // for the first of its runs
}

// NewEraseCall returns a call that takes over ids.
func NewEraseCall(ids []protocol.RunID, endedBefore machine.Time) *EraseCall {
	e := &EraseCall{call: newCall(), before: endedBefore}
	e.runs = ids
	return e
}

// Result says for the first runs, and at least one unless another call has used up the step, why each stays, or nil.
func (e *EraseCall) Result() ([]error, error) { return e.verdicts, e.err }

// apply leaves it to the end of the step, when no other call can touch the runs any more.
func (e *EraseCall) apply(c *Core) { c.answer(e) }

var errJustChanged = protocol.Errorf(protocol.Unavailable, "the run has only just changed; try again")

func (c *Core) erase() {
	var gone map[protocol.RunID]bool
	for _, call := range c.answers {
		e, erases := call.(*EraseCall)
		if erases && gone == nil {
			gone = map[protocol.RunID]bool{}
		}
		for i := 0; erases && i < len(e.runs) && len(c.batch.ErasedEntries) < erasedAtOnce && c.err == nil; i++ {
			e.verdicts = append(e.verdicts, c.eraseRun(e.runs[i], e.before, gone))
		}
	}
	if len(c.batch.Erased) == 0 {
		return
	}
	refs, err := c.store.Mentions(c.ctx, c.batch.Erased)
	c.check(err)
	for _, ref := range slices.Sorted(slices.Values(refs)) {
		c.batch.Releases = append(c.batch.Releases, store.Release{Ref: ref, At: int64(c.now)})
	}
}

func (c *Core) eraseRun(id protocol.RunID, before machine.Time, gone map[protocol.RunID]bool) error {
	if gone[id] {
		return noRun(id)
	}
	run, err := c.run(id)
	if err == nil {
		err = c.checkErasable(run, before, gone)
	}
	if err != nil {
		return err
	}
	spans, err := c.spansFrom(c.ctx, id, run.tail, 1, 1+int(run.tail.after)/spansInPage)
	if isDamage(err) || !c.check(err) {
		return refusal(err)
	}
	for _, s := range spans {
		c.batch.ErasedEntries = append(c.batch.ErasedEntries, s.entry)
	}
	c.batch.Erased, gone[id] = append(c.batch.Erased, id), true
	return nil
}

func (c *Core) checkErasable(run *liveRun, before machine.Time, gone map[protocol.RunID]bool) error {
	if root := run.Root(); root != 0 && !gone[root] {
		if _, err := c.run(root); !errors.Is(err, protocol.NotFound) {
			return protocol.Errorf(protocol.Conflict, "can't erase run %s: it is a child, which its parent may still undo; erase run %s, with all its children", run.ID, root)
		}
		gone[root] = true
	}
	switch {
	case run.Ended == 0 || run.Ended >= before:
		return protocol.Errorf(protocol.Conflict, "can't erase run %s: it is %s; cancel it first", run.ID, run.Status())
	case run.Notifying():
		return protocol.Errorf(protocol.Conflict, "can't erase run %s yet: the queue %s has not acknowledged its ending", run.ID, run.Notify)
	case run.dirty:
		return errJustChanged
	}
	return nil
}

// dropErased follows the commit. Any earlier, and a caller could read a run again and bring it back.
func (c *Core) dropErased() {
	for _, id := range c.batch.Erased {
		c.cache.remove(c.cache.runs[id])
	}
}

// eraseAll returns why each run stays, or nil.
func (e *Engine) eraseAll(ctx context.Context, ids []protocol.RunID, endedBefore machine.Time) (verdicts []error, err error) {
	for len(verdicts) < len(ids) {
		call := NewEraseCall(ids[len(verdicts):], endedBefore)
		if err := e.perform(ctx, call); err != nil {
			return verdicts, err
		}
		some, err := call.Result()
		if err != nil {
			return verdicts, err
		}
		if len(ids) == 1 && len(some) == 1 && errors.Is(some[0], errJustChanged) {
			continue
		}
		verdicts = append(verdicts, some...)
	}
	return verdicts, nil
}

// Erase is part of [protocol.Operations]. If it is cut short, asking again erases the children that are left.
func (e *Engine) Erase(ctx context.Context, id protocol.RunID) (*protocol.Erasure, error) {
	ctx = context.WithoutCancel(ctx)
	var erasure protocol.Erasure
	err := e.eraseCounting(ctx, []protocol.RunID{id}, &erasure)
	if err == nil {
		err = e.eraseChildren(ctx, id, &erasure)
	}
	switch {
	case err != nil && erasure.Runs > 0:
		return nil, protocol.Errorf(protocol.Unavailable, "run %s is erased, but not all of its children, so ask again: %v", id, err)
	case err != nil:
		return nil, err
	case erasure.Runs == 0:
		return nil, noRun(id)
	}
	return &erasure, nil
}

func (e *Engine) eraseCounting(ctx context.Context, ids []protocol.RunID, erasure *protocol.Erasure) error {
	verdicts, err := e.eraseAll(ctx, ids, math.MaxInt64)
	for _, verdict := range verdicts {
		if verdict == nil {
			erasure.Runs++
		} else if err == nil && !errors.Is(verdict, protocol.NotFound) {
			err = verdict
		}
	}
	return err
}

// eraseChildren takes each run after its own children, so that what is left can always be found from the first.
func (e *Engine) eraseChildren(ctx context.Context, parent protocol.RunID, erasure *protocol.Erasure) error {
	for {
		children, err := e.store.Children(ctx, parent, expiredAtOnce)
		if len(children) == 0 {
			return refusal(err)
		}
		for _, child := range children {
			if err := e.eraseChildren(ctx, child, erasure); err != nil {
				return err
			}
		}
		if err := e.eraseCounting(ctx, children, erasure); err != nil {
			return err
		}
	}
}
