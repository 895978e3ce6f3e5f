package machine

import (
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// phase is how far the chain has come with a node. It is apart from a task's status because the chain passes an
// async task that is still open, and because a reset leaves a non-resettable task done but not yet passed.
type phase uint8

const (
	waiting phase = iota
	active        // reached, and not yet passed
	passed
	skipped // on a way that was not taken
	dropped // in a guarded step that failed
)

type status uint8

const (
	pending status = iota
	open
	done
	failed
	timedOut
	cancelled
	compensated
)

// stage is where the present attempt of a system task is.
type stage uint8

const (
	idle stage = iota
	queued
	leased
	backingOff
	sent     // to a broker or a service, which will reply
	sleeping // a timer, until it is due
	starting // a subflow that has asked for a child
	away     // a subflow whose child has yet to answer
)

// Reason says why a task was opened.
type Reason uint8

const (
	first Reason = iota
	onResume
	onReset
	onRetry
	toCompensate
	onRepeat
)

var reasonNames = [...]protocol.Reason{
	protocol.ReasonFirst, protocol.ReasonResume, protocol.ReasonReset, protocol.ReasonRetry, protocol.ReasonCompensate, protocol.ReasonRepeat,
}

type flags uint32

const (
	reported   flags = 1 << iota // the latest attempt has given its result
	final                        // which was a final error
	doubtful                     // an earlier attempt with this key may have taken effect
	again                        // it was done and runs again: what needed it waits
	owed                         // it is to be compensated
	waived                       // its compensation was found needless, or skipped
	frozen                       // nothing happens to it until the undoing ends
	cleared                      // and then a reset wipes it
	target                       // the reset went back to this task
	late                         // a catch that fired after the chain had gone on
	abandoned                    // it was cancelled while open, so the flow never sees its output or error
	erred                        // what it reported was an error
	bypassed                     // an operator skipped it, so being done is no sign of an effect
	unjudged                     // it is done, but until has yet to say whether for good
	spared                       // it had ended when its meanwhile was abandoned, so its outcome stands although it is skipped
	forfeited                    // it was dropped before its lane was given up, so what depends on it is still skipped
	resumed                      // it is a resume that runs it again
	overruled                    // an operator settled it while a worker held it, whose late result the flow never sees
	judgedLate                   // its until has read an outcome that came after the round had ended
)

// node is the state of one node of the plan and, for a task, of its latest execution.
type node struct {
	phase  phase
	status status
	stage  stage
	reason Reason
	flags  flags

	opened  Seq // also when a decision was taken
	key     Seq // the opening that made the idempotency key
	claim   Seq // the latest attempt
	settled Seq
	known   Seq // since when others could read an outcome; running again doesn't change it

	revision, attempt, failures uint32

	since    Time // when it opened, while it is open
	deadline Time
	due      Time   // when it was queued, or when its backoff or its sleep ends
	request  uint64 // the work call that holds the lease

	input, output, previous, error Payload
	answer                         Payload     // what the reset that went back to it completes it with
	sources                        []source    // the parts of its default input
	awaits                         flow.NodeID // after a reset: the task whose old output it had read

	extra *extra

	scanned int32 // how many of the nodes that it waits for are known to be ready; not stored
}

// extra is what only some nodes have, kept apart so that the others don't pay for it. It outlives an execution.
type extra struct {
	note  Payload // of the resetTo that went back to it
	round uint32  // how often until has opened it again

	list  Payload // the latest value of each
	items uint32  // of the present execution

	child protocol.RunID // of the present execution
	owes  protocol.RunID // the latest child that has something to compensate, which knows the one before it

	token Attempt // that a worker held when the run was upgraded, with the number that its node had

	early []earlySignal
	seen  []uint64 // hashes of the ids of the latest signals

	assignee    string    // of the present execution
	doneBy      string    // who gave the latest answer, which counts for notBy also while the task runs again
	uploads     []Payload // of the whole run, kept at its start
	revocations uint32    // of the customer's links, likewise
}

// more returns a copy of the node's extra.
func (n *node) more() extra {
	if n.extra == nil {
		return extra{}
	}
	return *n.extra
}

func (t *Turn) editMore(id flow.NodeID) *extra {
	s := t.edit(id)
	if s.extra == nil {
		s.extra = new(extra)
	}
	return s.extra
}

// source is one output in a default input.
type source struct {
	task   flow.NodeID
	output Payload
}

func (n *node) is(f flags) bool { return n.flags&f != 0 }

// mayHaveEffect reports whether the task is done, or an attempt was handed out that didn't end in a final error.
func (n *node) mayHaveEffect() bool {
	if n.status == compensated {
		return false
	}
	return n.status == done && !n.is(bypassed) || n.is(doubtful) || n.claim != 0 && !n.is(final)
}

// isReached reports whether the chain has come to the node, or has dropped it with the step that it is in.
func (n *node) isReached() bool { return n.phase != waiting && (n.phase != skipped || n.is(spared)) }

// isLost reports whether the node is in a guarded step that failed.
func (n *node) isLost() bool { return n.phase == dropped || n.phase == skipped && n.is(forfeited) }

func (n *node) isDone() bool { return n.status == done && !n.is(unjudged) }

// isAwaited reports whether the task was withdrawn or overruled, and its worker or its child has yet to end.
func (n *node) isAwaited() bool { return (n.stage == leased || n.stage == away) && n.status != open }

func (n *node) hasFailed() bool { return n.status == failed || n.status == timedOut }
