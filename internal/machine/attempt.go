package machine

import (
	"cmp"
	"iter"
	"strconv"
	"time"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

const (
	maxBackoff    = time.Hour
	maxRetryAfter = 24 * time.Hour
)

// Attempt names one attempt at a task of a run.
type Attempt struct {
	Node  flow.NodeID
	Claim Seq
}

// Queue names the queue that a system task waits in.
func (r *Run) Queue(id flow.NodeID) string {
	if task := r.task(id); task != noticeTask {
		return QueueOf(task)
	}
	return r.Notify
}

// QueueOf names the queue of a flow's worker, sync or async task.
func QueueOf(task *flow.Task) string {
	switch {
	case task.Call != nil:
		return protocol.CallQueue(task.Call.Service)
	case task.Publish != "":
		return protocol.PublishQueue
	default:
		return cmp.Or(task.Queue, task.Name)
	}
}

// setStage moves an attempt on, and tells the engine what that means for queues and leases.
func (t *Turn) setStage(id flow.NodeID, to stage, due Time) {
	if t.paused != 0 && to == queued {
		to = backingOff
	}
	s := t.edit(id)
	switch s.stage {
	case queued:
		t.Effects = append(t.Effects, Effect{Kind: Dequeue, Node: id, Due: s.due})
	case leased:
		t.Effects = append(t.Effects, Effect{Kind: Release, Node: id, Claim: s.claim})
		t.leased--
	}
	s.stage, s.due, s.request = to, due, 0
	switch to {
	case queued:
		t.Effects = append(t.Effects, Effect{Kind: Enqueue, Node: id, Due: due})
	case leased:
		t.leased++
	case backingOff, sleeping:
		t.timers.Push(timer{due, id})
	}
}

// Claim hands a task that was queued at the given time to the Actor. It reports false if it is queued no longer.
func (t *Turn) Claim(id flow.NodeID, queuedAt Time, request uint64) (Attempt, bool) {
	if !t.has(id) || t.node(id).stage != queued || t.node(id).due != queuedAt {
		return Attempt{}, false
	}
	t.setStage(id, leased, 0)
	s := t.edit(id)
	if s.claim != 0 {
		s.flags |= doubtful
	}
	s.attempt++
	t.record(Event{Type: taskClaimed, Node: id, Attempt: s.attempt, Actor: t.Actor})
	s.claim, s.request = t.LastSeq, request
	s.flags &^= reported | erred
	return Attempt{id, s.claim}, true
}

// Assignment returns what the worker that holds a task is told, but for the token and the lease.
func (r *Run) Assignment(id flow.NodeID) protocol.Claim {
	s, task := r.node(id), r.task(id)
	claim := protocol.Claim{
		Run: r.ID, Task: r.name(id), Queue: r.Queue(id), Input: orNull(r.inputOf(id)), Attempt: int(s.attempt),
		Reason: reasonNames[s.reason], Previous: orNull(r.read(s.previous)), IdempotencyKey: r.idempotencyKey(id),
		TraceParent: r.Trace.Parent, TraceState: r.Trace.State, Publish: task.Publish,
	}
	if r.isCompensator(id) {
		claim.Undoes = r.idempotencyKey(r.undoing)
	}
	claim.Note = r.note(id)
	if call := task.Call; call != nil {
		timeout := protocol.Duration(cmp.Or(task.AttemptTimeout, flow.DefaultAttemptTimeout))
		claim.Call = &protocol.Call{Method: call.Method, Service: call.Service, Path: call.Path, Timeout: timeout, Async: task.Kind == flow.KindAsync}
	}
	return claim
}

// Opened returns the event that began a task's latest execution.
func (r *Run) Opened(id flow.NodeID) Seq { return r.node(id).opened }

func (r *Run) idempotencyKey(id flow.NodeID) string {
	key := make([]byte, 0, 48)
	key = append(strconv.AppendInt(key, int64(r.ID), 10), '-')
	key = append(strconv.AppendUint(key, r.Nonce, 36), '-')
	return string(strconv.AppendUint(key, uint64(r.node(id).key), 10))
}

// Lease is an attempt that a worker holds, as its token names it; see [Run.NodeOf].
type Lease struct {
	Attempt
	Request uint64
	Revoked bool
}

// Leased reports whether a worker holds any task of the run.
func (r *Run) Leased() bool { return r.leased > 0 }

// Leases lists the attempts that workers hold.
func (r *Run) Leases() iter.Seq[Lease] {
	return func(yield func(Lease) bool) {
		for id, s := range r.all() {
			if s.stage == leased && !yield(Lease{r.attemptAt(id), s.request, s.status != open}) {
				return
			}
		}
	}
}

// Awaits reports whether an attempt is the one that an open task waits for.
func (r *Run) Awaits(a Attempt) bool {
	if a.Node = r.NodeOf(a); !r.has(a.Node) {
		return false
	}
	s := r.node(a.Node)
	return s.claim == a.Claim && s.status == open && (s.stage == leased || s.stage == sent)
}

// Result is how an attempt ended.
type Result struct {
	Output []byte
	Error  *protocol.Failure
	// Unusable says that the work was done, but Error tells why its output can't be taken. The task fails
	// without a retry, and may have taken effect.
	Unusable bool
	// Sent ends the lease but not the attempt: a broker or a service has the task, and its result comes later.
	Sent bool
}

// Report takes an attempt's result. It returns false if the result is stale.
func (t *Turn) Report(a Attempt, result Result) bool {
	if a.Node = t.NodeOf(a); !t.has(a.Node) || a.Claim == 0 {
		return false
	}
	s := t.node(a.Node)
	switch {
	case s.claim != a.Claim:
		return false
	case result.Sent:
		t.handOff(a.Node)
		return true
	case s.is(reported):
		return !s.is(cleared) && t.repeats(s, result)
	case s.status != open && s.stage != leased:
		return false
	}
	t.edit(a.Node).flags |= reported
	if result.Error != nil {
		s.flags |= erred
		if result.Error.Final && !result.Unusable {
			s.flags |= final
		}
	}
	switch {
	case s.status != open:
		t.recordLateResult(a.Node, result)
	case result.Error == nil:
		t.succeed(a.Node, t.record(Event{Type: taskDone, Node: a.Node, Attempt: s.attempt, Payload: result.Output}))
	case result.Error.Final || result.Unusable:
		t.failTask(a.Node, result.Error)
	case s.stage == leased || s.stage == sent: // otherwise its lease has lapsed, which used up the attempt already
		t.retryOrFail(a.Node, result.Error)
	}
	t.advance()
	return true
}

// handOff changes nothing if the reply has overtaken it. An abandoned task's reply is not waited for, as it may never come.
func (t *Turn) handOff(id flow.NodeID) {
	s := t.node(id)
	if s.stage != leased {
		return
	}
	t.record(Event{Type: taskSent, Node: id, Attempt: s.attempt})
	if s.status == open {
		t.setStage(id, sent, 0)
	} else {
		t.endAwait(id)
		t.advance()
	}
}

// repeats reports whether a result is the one that was taken.
func (r *Run) repeats(s *node, result Result) bool {
	if result.Error != nil {
		return s.is(erred)
	}
	return !s.is(erred) && (s.is(overruled) || r.carries(s.output, result.Output))
}

// Lapse ends an attempt whose lease has run out.
func (t *Turn) Lapse(id flow.NodeID) {
	t.endLease(id, func() {
		t.retryOrFail(id, &protocol.Failure{Code: protocol.CodeLeaseLapsed, Message: "the worker neither reported nor renewed its lease"})
	})
}

// Interrupt ends an attempt that the server itself held when it stopped. That uses up no retry.
func (t *Turn) Interrupt(id flow.NodeID) {
	t.endLease(id, func() {
		t.record(Event{Type: attemptFailed, Node: id, Attempt: t.node(id).attempt, Detail: "the server stopped during the call"})
		t.setStage(id, queued, t.Now)
	})
}

func (t *Turn) endLease(id flow.NodeID, ifOpen func()) {
	switch s := t.node(id); {
	case s.stage != leased:
		return
	case s.status == open:
		ifOpen()
	default:
		t.record(Event{Type: attemptFailed, Node: id, Attempt: s.attempt, Detail: "its lease ended without a result"})
		t.endAwait(id)
	}
	t.advance()
}

func (t *Turn) retryOrFail(id flow.NodeID, failure *protocol.Failure) {
	s, retries := t.edit(id), flow.DefaultRetries
	if set := t.task(id).Retries; set != nil {
		retries = *set
	}
	s.failures++
	if int(s.failures) > retries {
		t.failTask(id, failure)
		return
	}
	s.error = t.record(Event{Type: attemptFailed, Node: id, Attempt: s.attempt, Payload: encodeFailure(failure)})
	delay := max(t.backoff(id), min(time.Duration(failure.RetryAfter), maxRetryAfter))
	t.setStage(id, backingOff, t.Now.Add(delay))
}

// backoff doubles with each failure, and adds up to a quarter so that runs that failed together spread out.
func (r *Run) backoff(id flow.NodeID) time.Duration {
	delay := cmp.Or(r.task(id).Backoff, flow.DefaultBackoff)
	for n := r.node(id).failures; n > 1 && delay < maxBackoff; n-- {
		delay = min(2*delay, maxBackoff)
	}
	const golden = 0x9e3779b97f4a7c15 // spreads neighbouring numbers over the top bits
	jitter := (r.Nonce + uint64(r.LastSeq)) * golden >> 56
	return delay + delay/1024*time.Duration(jitter)
}
