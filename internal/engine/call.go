package engine

import (
	"time"

	"github.com/segno-flow/segno/protocol"
)

// ErrNotOwner refuses a call about a shard that this node does not own. The call has changed nothing.
var ErrNotOwner = &protocol.Error{
	Kind: protocol.Unavailable, Title: protocol.Unavailable.Error(), RetryAfter: time.Second,
	Detail: "the run is moving to another node; try again",
}

// Call is a request to a [Core]. It is passed to one step, and answered in that one or, if it waits, in a later.
type Call interface {
	// Done is closed when the call is answered.
	Done() <-chan struct{}

	base() *call
	apply(*Core)
}

type call struct {
	done     chan struct{}
	err      error
	runs     []protocol.RunID // that it names
	loaded   []preloaded
	size     int  // of its payloads
	rereads  bool // the queues' settings
	parked   bool
	finished bool
}

func rereads(c Call) bool { return c.base().rereads }

func newCall() call { return call{done: make(chan struct{})} }

func (c *call) Done() <-chan struct{} { return c.done }

func (c *call) base() *call { return c }

func (c *call) finish() {
	if !c.finished {
		c.finished, c.parked = true, false
		close(c.done)
	}
}

func (c *call) refuse(err error) {
	if !c.finished {
		c.err = err
		c.finish()
	}
}

// Withdraw returns a call that ends the wait of another, which must not be passed to a later step than it.
func Withdraw(waiting Call) Call { return &withdrawal{newCall(), waiting} }

type withdrawal struct {
	call
	of Call
}

func (w *withdrawal) apply(c *Core) {
	switch waiting := w.of.(type) {
	case *WorkCall:
		waiting.waits = false
		if waiting.parked {
			c.unpark(waiting)
		}
	case *RunCall:
		if waiting.parked {
			c.unwatch(waiting)
		}
	}
	c.answer(w)
}

func (c *Core) withdrawAll() {
	for _, worker := range c.workers {
		for len(worker.parked) > 0 {
			c.unpark(worker.parked[0])
		}
	}
	for id := range c.watchers {
		c.answerWatchers(id)
	}
}

// Query is a call that returns a T.
type Query[T any] struct {
	call
	ask    func(*Core) (T, error)
	answer T
}

func query[T any](ask func(*Core) (T, error)) *Query[T] { return &Query[T]{call: newCall(), ask: ask} }

func (q *Query[T]) apply(c *Core) {
	q.answer, q.err = q.ask(c)
	c.answer(q)
}

// Result returns the answer.
func (q *Query[T]) Result() (T, error) { return q.answer, q.err }
