package simulator

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

// These rules run as an answer leaves its node, when all that was committed until then has been read.

func (a *audit) startAnswered(req *protocol.StartRequest, call *engine.RunCall) {
	_, err := call.Result()
	a.trace("start %q: run %s, %v", req.Key, call.ID(), err)
	if err != nil {
		a.require(errors.Is(err, protocol.Unavailable), "a start is refused: %v", err)
		return
	}
	r := a.byID[call.ID()]
	a.require(r != nil && r.view.Key == req.Key && (req.Key != "" || slices.Equal(r.view.Input, req.Input)),
		"a start is answered with run %s, which is not stored or is another's", call.ID())
}

func (a *audit) commandAnswered(r *record, c *command, call *engine.RunCall) {
	view, err := call.Result()
	a.trace("run %s: %s by %s: %v", r.id, c.what, c.actor, err)
	switch {
	case err == nil:
		r.require(c.evidence == nil || c.evidence(r), "%s by %s is acknowledged, but is not in the history", c.what, c.actor)
		r.require(view == nil || view.Status != protocol.Completed || r.latest[protocol.EventRunCompleted] > 0, "an answer shows an end that is not stored")
	case errors.Is(err, protocol.Forbidden) && c.byStaff:
		r.report.Tally["a refusal by notBy"]++
	case errors.Is(err, protocol.Conflict), errors.Is(err, engine.ErrNotOwner), r.erased && errors.Is(err, protocol.NotFound):
		r.require(c.mayBeRefused == nil || c.mayBeRefused(err), "%s is refused: %v", c.what, err)
		c.refused++
	default:
		r.require(errors.Is(err, protocol.Unavailable), "%s is refused: %v", c.what, err)
	}
}

// checkEffects sees that a refusal changed nothing, and that a repeat did no more than it may.
func (r *record) checkEffects(c *command) {
	if c.byStaff {
		return
	}
	effects := r.byActor[c.actor]
	r.require(effects <= c.sent-c.refused && (effects <= 1 || !c.unique),
		"%s by %s took effect %d times, but arrived %d times and was refused %d", c.what, c.actor, effects, c.sent, c.refused)
}

func (a *audit) workAnswered(n *node, req *protocol.WorkRequest, sent time.Time, call *engine.WorkCall) {
	answer, err := call.Result()
	if err != nil {
		a.require(errors.Is(err, protocol.Unavailable), "a work call is refused: %v", err)
		return
	}
	if len(req.Results)+len(req.Renew)+len(answer.Tasks)+len(answer.Stale) > 0 {
		a.trace("%s answers %s %s of %s: %d results, %d renewals, %d tasks, %d stale", n.name, req.Worker, req.Request, sent.Format("04:05.000"),
			len(req.Results), len(req.Renew), len(answer.Tasks), len(answer.Stale))
	}
	for _, result := range req.Results {
		if at, taken := a.byToken[result.Token], !slices.Contains(answer.Stale, result.Token); result.Sent {
			at.checkHandOff(taken)
		} else {
			at.checkVerdict(taken)
		}
	}
	for _, token := range req.Renew {
		if !slices.Contains(answer.Stale, token) {
			a.byToken[token].checkRenewal(n, sent)
		}
	}
	for _, token := range answer.Stale {
		if at := a.byToken[token]; at != nil {
			at.run.require(!at.isHeld(), "%s is told to stop %s, which is still its own", req.Worker, at.task.Name)
		}
	}
	if req.Max > 0 && len(answer.Tasks) == 0 && !answer.Drain {
		a.checkQueuesAreEmpty(n, req.Queues, sent)
	}
	for _, claim := range answer.Tasks {
		if r := a.byID[claim.Run]; a.require(r != nil, "a task of run %s is handed out, which is not stored", claim.Run) {
			r.checkClaim(req, &claim)
		}
	}
}

// isCurrent reports whether the attempt is the latest of an open execution.
func (a *attempt) isCurrent() bool { return a.task.attempt == a && a.task.isOpen() }

func (a *attempt) isHeld() bool { return a.isCurrent() && a.endedAt == 0 && !a.sent }

func (a *attempt) checkVerdict(taken bool) {
	r, name := a.run, a.task.Name
	if taken {
		// After a lapse, an error that allows a retry has nothing to add.
		needless := !a.lapsed.IsZero() && a.result.Error != nil && !a.result.Error.Final
		r.require(a.recorded || needless, "a result of %s is acknowledged, but is not in the history", name)
		return
	}
	r.report.Tally["a stale result"]++
	r.require(a.recorded || !a.isCurrent(), "the result of the latest attempt of %s is called stale", name)
	movedOn := max(r.latest[protocol.EventRunReset], r.latest[protocol.EventRunResumed], r.latest[protocol.EventRunRetried], r.latest[protocol.EventTaskSkipped])
	r.require(r.erased || !a.recorded || a.task.attempt != a || movedOn > a.claimed.Seq, "a result of %s was taken, and is called stale when it is sent again", name)
}

func (a *attempt) checkRenewal(by *node, sent time.Time) {
	r, shard := a.run, a.run.id.Shard()
	r.require(r.owners[shard] == by || !r.moved[shard].Before(sent), "%s renews the lease of %s, though it had lost the shard", by.name, a.task.Name)
	a.promise(sent)
}

// promise notes that a worker may count on its lease from the given time on.
func (a *attempt) promise(from time.Time) {
	if until := from.Add(a.run.lease); until.After(a.promised) {
		a.promised = until
	}
	if !a.lapsed.IsZero() {
		a.checkPromise(a.lapsed)
	}
}

// checkPromise spares the server's own calls, which end with their node's hold on the shard.
func (a *attempt) checkPromise(lapsed time.Time) {
	a.run.require(strings.HasPrefix(a.task.queue(), protocol.ReservedPrefix) || !lapsed.Before(a.promised),
		"the lease of %s lapses %v before the end that its worker was promised", a.task.Name, a.promised.Sub(lapsed))
}

func (r *record) checkClaim(req *protocol.WorkRequest, claim *protocol.Claim) {
	t := r.task(claim.Task)
	a := t.attempt
	if !r.require(a != nil && a.isHeld() && a.claimed.Actor == req.Worker && a.claimed.Attempt == claim.Attempt,
		"%s gets %s, but the history has no such claim", req.Worker, t.Name) {
		return
	}
	a.token, a.request, r.byToken[claim.Token] = cmp.Or(a.token, claim.Token), cmp.Or(a.request, req.Request), cmp.Or(r.byToken[claim.Token], a)
	r.require(a.token == claim.Token && a.request == req.Request && r.byToken[claim.Token] == a, "one claim of %s is given to two calls, or two have one token", t.Name)
	r.require(slices.Contains(req.Queues, claim.Queue), "%s gets %s from the queue %s", req.Worker, t.Name, claim.Queue)
	a.promise(r.now)

	t.work.key, r.byKey[claim.IdempotencyKey] = cmp.Or(t.work.key, claim.IdempotencyKey), cmp.Or(r.byKey[claim.IdempotencyKey], t.work)
	r.require(t.work.key == claim.IdempotencyKey, "the key of %s has changed while its outcome is unknown", t.Name)
	r.require(r.byKey[claim.IdempotencyKey] == t.work, "%s gets the key %s of other work", t.Name, claim.IdempotencyKey)
	if claim.Reason == protocol.ReasonCompensate {
		r.compensation.undoes = cmp.Or(r.compensation.undoes, claim.Undoes)
		r.require(claim.Undoes != "" && claim.Undoes == r.compensation.undoes, "%s is to undo %q, and was to undo %q", t.Name, claim.Undoes, r.compensation.undoes)
	}
	r.checkInput(t, claim)
}
