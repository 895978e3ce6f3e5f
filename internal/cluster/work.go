package cluster

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

// workCall is a worker's call on its way through the cluster. Results and renewals go to their owners. Claims go
// only to the nodes that have, or are about to have, work in the worker's queues. Waiting happens here.
type workCall struct {
	node   *Node
	req    protocol.WorkRequest // Results and Renew shrink as they are delivered
	topics []string             // its queues, and the news for its worker
	local  bool                 // it claims from this node alone
	answer protocol.WorkResponse
	asked  map[*backlog]uint64 // at which version each had nothing for it

	doubtful bool // a member may have made claims that never arrived
}

// Work implements [protocol.Service].
func (n *Node) Work(ctx context.Context, req protocol.WorkRequest) (*protocol.WorkResponse, error) {
	return n.work(ctx, req, false)
}

// OwnWork is the source for the server's own workers. They claim from this node alone, because their claims end
// with it. Their results still find a shard that has moved.
func (n *Node) OwnWork() protocol.WorkSource { return ownWork{n} }

type ownWork struct{ *Node }

func (o ownWork) Work(ctx context.Context, req protocol.WorkRequest) (*protocol.WorkResponse, error) {
	return o.work(ctx, req, true)
}

func (n *Node) work(ctx context.Context, req protocol.WorkRequest, local bool) (*protocol.WorkResponse, error) {
	if v := n.view.Load(); v.alone() {
		if answer, _, err := n.engine.WorkUntil(ctx, req, v.changed, nil); !errors.Is(err, engine.ErrNotOwner) {
			return answer, err
		}
	}
	if err := engine.CheckWork(&req); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(min(time.Duration(req.Wait), n.engine.MaxWait()))
	req.Max = min(req.Max, protocol.MaxClaims)
	w := &workCall{node: n, req: req, local: local, asked: map[*backlog]uint64{}}
	if !local {
		w.topics = append(slices.Clone(req.Queues), engine.NewsFor(req.Worker))
	}
	if err := w.recall(ctx); err != nil {
		return nil, err
	}
	mayRepeat := func(err error) bool { return unavailable(err) && !w.doubtful }
	if err := n.persist(ctx, mayRepeat, func(v *view) error { return w.deliver(ctx, v) }); err != nil {
		return nil, err
	}
	if w.req.Max > 0 && !w.hasNews() {
		if err := w.poll(ctx, deadline); err != nil {
			return nil, err
		}
	}
	return &w.answer, nil
}

func (w *workCall) hasNews() bool {
	return len(w.answer.Tasks)+len(w.answer.Stale) > 0 || w.answer.Drain
}

// Share is a member's part of a work call.
type Share struct {
	Request   protocol.WorkRequest
	WorstRank int32
}

var work = method[Share, protocol.WorkResponse]{"Work", func(ctx context.Context, e *engine.Engine, s Share) (protocol.WorkResponse, error) {
	answer, err := e.WorkDownTo(ctx, s.Request, s.WorstRank)
	return *cmp.Or(answer, &protocol.WorkResponse{}), err
}}

// part is what one member is asked.
type part struct {
	*member
	req             protocol.WorkRequest
	rank, worstRank int32 // of its most urgent task, and of those that it may hand out
	weight          int
	answer          protocol.WorkResponse
	err             error
}

func (w *workCall) partsFor(v *view) []part {
	parts := make([]part, len(v.members))
	for i, m := range v.members {
		parts[i] = part{member: m, req: protocol.WorkRequest{Worker: w.req.Worker, Queues: w.req.Queues, Capacity: w.req.Capacity}}
	}
	return parts
}

// deliver sends the results and renewals that are left, and claims in the same commits.
func (w *workCall) deliver(ctx context.Context, v *view) error {
	parts := w.partsFor(v)
	results, renew := w.req.Results, w.req.Renew
	w.req.Results, w.req.Renew = nil, nil
	destination := func(token string) *protocol.WorkRequest {
		owner := v.local // who calls a malformed token stale
		if shard, ok := engine.TokenShard(token); ok {
			owner = v.owners[shard]
		}
		if owner == nil {
			return &w.req
		}
		return &parts[slices.Index(v.members, owner)].req
	}
	for _, result := range results {
		to := destination(result.Token)
		to.Results = append(to.Results, result)
	}
	for _, token := range renew {
		to := destination(token)
		to.Renew = append(to.Renew, token)
	}
	var err error
	if len(w.req.Results)+len(w.req.Renew) > 0 {
		err = engine.ErrNotOwner
	}
	// While an owner is missing the call will be held up, and what it claimed would wait with it.
	complete := err == nil && !slices.ContainsFunc(parts, func(p part) bool { return p.carries() && p.peer != nil && !p.peer.connected() })
	if complete && len(w.answer.Tasks) == 0 {
		w.apportion(parts)
	}
	w.send(ctx, parts)
	for i := range parts {
		if p := &parts[i]; p.err != nil {
			w.req.Results, w.req.Renew = append(w.req.Results, p.req.Results...), append(w.req.Renew, p.req.Renew...)
			err = cmp.Or(w.consequence(p), err)
		}
	}
	return err
}

func (p *part) carries() bool { return len(p.req.Results)+len(p.req.Renew) > 0 }

// consequence returns a part's error if the worker must hear of it: when it has results to send again, or claims
// that may have been made and that repeating its request would find.
func (w *workCall) consequence(p *part) error {
	if p.req.Max > 0 && w.req.Request != "" && !changedNothing(p.err) {
		w.doubtful = true
		return p.err
	}
	if p.carries() {
		return p.err
	}
	return nil
}

// apportion shares the call's max among the members. A result is likely to open a task on its node. A node with a
// backlog of the best rank gets a share too, by lot if there is too little for all, so none starves. No node hands
// out a task while another has announced a more urgent one.
func (w *workCall) apportion(parts []part) {
	versions, best, second := make([]uint64, len(parts)), int32(noRank), int32(noRank)
	for i := range parts {
		p := &parts[i]
		if p.rank, versions[i] = p.backlog.best(w.req.Queues...); w.local && p.peer != nil || w.asked[p.backlog] == versions[i] {
			p.rank = noRank
		}
		best, second = min(best, p.rank), min(second, max(best, p.rank))
	}
	total := 0
	for i := range parts {
		p := &parts[i]
		if w.local && p.peer != nil {
			continue
		}
		p.weight, p.worstRank = len(p.req.Results), best
		if p.rank == best && best != noRank {
			p.weight, p.worstRank = p.weight+max(1, w.req.Max/len(parts)), second
			w.asked[p.backlog] = versions[i]
		}
		total += p.weight
	}
	if total == 0 {
		return
	}
	offset, sum, given := rand.N(total), 0, 0
	for i := range parts {
		p := &parts[i]
		sum += p.weight
		p.req.Max = (sum*w.req.Max+offset)/total - given
		if given += p.req.Max; p.req.Max > 0 {
			p.req.Request = w.req.Request
		} else {
			delete(w.asked, p.backlog)
		}
	}
}

// send asks, at the same time, the members that have something to take or to give.
func (w *workCall) send(ctx context.Context, parts []part) {
	var calls sync.WaitGroup
	var own *part
	ask := func(p *part) { p.answer, p.err = work.ask(ctx, w.node, p.member, Share{p.req, p.worstRank}) }
	for i := range parts {
		p := &parts[i]
		news, _ := p.backlog.best(engine.NewsFor(w.req.Worker))
		switch {
		case !p.carries() && p.req.Max == 0 && p.req.Request == "" && news == noRank:
		case p.peer == nil:
			own = p
		default:
			calls.Go(func() { ask(p) })
		}
	}
	if own != nil {
		ask(own)
	}
	calls.Wait()
	for i := range parts {
		w.take(&parts[i].answer)
	}
}

func (w *workCall) take(answer *protocol.WorkResponse) {
	if answer != nil {
		w.answer.Tasks = append(w.answer.Tasks, answer.Tasks...)
		w.answer.Stale = append(w.answer.Stale, answer.Stale...)
		w.answer.Repeated = append(w.answer.Repeated, answer.Repeated...)
		w.answer.Drain = w.answer.Drain || answer.Drain
	}
}

// poll asks the nodes that have work, and otherwise waits at this node's engine until another announces some.
func (w *workCall) poll(ctx context.Context, deadline time.Time) error {
	announced := w.node.waiters.add(w.topics)
	defer w.node.waiters.remove(w.topics, announced)
	for {
		v := w.node.view.Load()
		for tries := 0; tries < len(v.members) && !w.hasNews(); tries++ {
			if err := w.deliver(ctx, v); err != nil {
				return err
			}
		}
		if w.hasNews() {
			return nil
		}
		req := w.req
		req.Wait = protocol.Duration(max(time.Until(deadline), 0))
		answer, interrupted, err := w.node.engine.WorkUntil(ctx, req, v.changed, announced)
		if w.take(answer); err != nil || w.hasNews() || !interrupted || w.node.view.Load() != v {
			return err
		}
	}
}
