package simulator

import (
	"time"

	"github.com/segno-flow/segno/internal/engine"
)

// request is a message to a node, which may arrive once, twice or never.
type request[Call engine.Call] struct {
	to   *node
	wait time.Duration
	call func(*engine.Core) (Call, error)
	// witness sees each answer as it leaves the node, whether or not it arrives.
	witness func(Call)
	// hear is called once: with the answer, or to say that none came.
	hear func(call Call, answered bool)
}

func (r request[Call]) send() {
	w := r.to.world
	if w.fault("a repeated request", w.repeatedMessage) {
		echo := r
		echo.hear = func(Call, bool) {}
		w.after(w.upTo(pick(w.Rand, time.Second/10, maxDelay/2)), echo.arrive)
	}
	if w.fault("a lost request", w.lostMessage/2) {
		r.giveUp()
		return
	}
	w.after(w.latency(), r.arrive)
}

func (r request[Call]) arrive() {
	w := r.to.world
	if r.to.core == nil {
		r.giveUp()
		return
	}
	call, err := r.call(r.to.core)
	if !w.succeeds(err) {
		return
	}
	r.to.submit(call, r.wait, func(answered bool) {
		if answered {
			r.witness(call)
		}
		if !answered || w.fault("a lost answer", w.lostMessage/2) {
			r.giveUp()
			return
		}
		w.after(w.latency(), func() { r.hear(call, true) })
	})
}

func (r request[Call]) giveUp() {
	r.to.after(time.Second/10+r.to.upTo(time.Second), func() { r.hear(*new(Call), false) })
}

func (w *world) latency() time.Duration {
	if w.fault("a late message", w.lateMessage/2) {
		return w.upTo(maxDelay / 4)
	}
	return w.upTo(10 * time.Millisecond)
}
