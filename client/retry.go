package client

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
)

const rounds = 3 // over all nodes

// call sends a request to one node after another until it has an answer, or until another try is unsafe or futile.
func call[Answer any](ctx context.Context, c *Client, req request) (*Answer, error) {
	req.wait = min(max(req.wait, 0), protocol.MaxWait)
	waitEnds := time.Now().Add(req.wait)
	doubtful := false
	for try := 1; ; try++ {
		at := c.current.Load()
		answer := new(Answer)
		failed := c.nodes[at].exchange(ctx, &req, c.timeout, answer)
		if failed == nil {
			return answer, nil
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%s %s: %w", req.method, req.path, ctx.Err())
		}
		if failed.retry {
			c.current.CompareAndSwap(at, (at+1)%int32(len(c.nodes)))
		}
		if !failed.retry || failed.doubtful && !req.repeatable || !c.awaitRetry(ctx, try, failed.err, waitEnds) {
			return nil, verdict(req, failed, doubtful)
		}
		doubtful = doubtful || failed.doubtful
		if req.waitInQuery {
			req.wait = max(time.Until(waitEnds), 0)
		}
	}
}

// awaitRetry reports whether to try again, after a pause if every node has had its turn or the server is overloaded.
func (c *Client) awaitRetry(ctx context.Context, try int, err *protocol.Error, waitEnds time.Time) bool {
	round, roundOver := try/len(c.nodes), try%len(c.nodes) == 0
	if !roundOver && err.Kind != protocol.Overloaded {
		return true
	}
	delay := max(pause.Backoff(round), err.RetryAfter)
	return round < rounds && time.Since(waitEnds)+delay < c.timeout && pause.For(ctx, delay)
}

// verdict keeps the promise that a refusal has changed nothing: after a lost answer, the repeat may have been
// refused only because the first try took effect.
func verdict(req request, failed *failure, earlierDoubt bool) error {
	kind := failed.err.Kind
	switch {
	case req.method == http.MethodGet:
	case earlierDoubt && (kind == protocol.Conflict || kind == protocol.Overloaded):
		unsure := protocol.Errorf(protocol.Unavailable,
			"the first try went unanswered and may have taken effect; the second was refused: %s", failed.err.Detail)
		unsure.RetryAfter = failed.err.RetryAfter
		return unsure
	case failed.doubtful && !req.repeatable:
		failed.err.Detail += "; the request may have taken effect, so it was not repeated"
	}
	return failed.err
}
