package engine

import (
	"slices"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// inbox holds the calls that wait for a step. Starts have a shorter lane of their own, so that however many come,
// they neither crowd out nor stand in front of the calls that finish the runs already there.
type inbox struct{ starts, rest lane }

type lane struct {
	calls []Call
	bytes int
}

// laneLimits say past what a lane refuses calls, and how many of its bytes one step takes.
type laneLimits struct {
	name, what              string
	calls, bytes, stepBytes int
}

var (
	startLimits = laneLimits{name: "engine_starts", what: "starts", calls: 64 << 10, bytes: 128 << 20, stepBytes: 8 << 20}
	restLimits  = laneLimits{name: "engine_calls", what: "calls", calls: 256 << 10, bytes: 256 << 20, stepBytes: 32 << 20}
)

// add returns the limits that the call would pass, or nil if it is taken.
func (in *inbox) add(call Call) *laneLimits {
	about := call
	w, withdraws := call.(*withdrawal)
	if withdraws {
		about = w.of // it must not overtake that
	}
	l, limits := &in.rest, &restLimits
	if r, ok := about.(*RunCall); ok && r.start != nil {
		l, limits = &in.starts, &startLimits
	}
	size := call.base().size
	if !withdraws && (len(l.calls) >= limits.calls || size > 0 && l.bytes >= limits.bytes) {
		return limits
	}
	l.calls, l.bytes = append(l.calls, call), l.bytes+size
	return nil
}

// take appends to calls as many as one step should have.
func (in *inbox) take(calls []Call) []Call {
	return in.starts.take(in.rest.take(calls, restLimits.stepBytes), startLimits.stepBytes)
}

func (l *lane) take(calls []Call, budget int) []Call {
	count, size := 0, 0
	for ; count < len(l.calls) && size < budget; count++ {
		size += l.calls[count].base().size
	}
	calls = append(calls, l.calls[:count]...)
	l.calls, l.bytes = slices.Delete(l.calls, 0, count), l.bytes-size
	return calls
}

func (in *inbox) empty() bool { return len(in.starts.calls)+len(in.rest.calls) == 0 }

func (e *Engine) overloaded(limits *laneLimits) error {
	if observer := e.core.config.Observer; observer != nil {
		observer.Refused(limits.name)
	}
	refusal := protocol.Errorf(protocol.Overloaded, "too many %s are waiting for the store; nothing was changed, so try again shortly", limits.what)
	refusal.RetryAfter = time.Second
	return refusal
}
