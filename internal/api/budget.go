package api

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// budget bounds the requests of one kind that are in flight, and the bytes of their bodies. Both count until the
// answer is written, because what was decoded from a body lives that long.
type budget struct {
	name, what            string
	maxRequests, maxBytes int64
	requests, bytes       atomic.Int64
	discarder             discarder
}

// smallBody is the size up to which a body may overdraw its budget by a quarter, so that large ones can't keep out
// renewals and cancellations.
const smallBody = 64 << 10

// keptAlive is how much of an unread body net/http skips by itself, to use the connection again.
const keptAlive = 256 << 10

// budgets are apart from each other, so that no number of starts or waits holds up the runs that are under way, and
// no caller without a token holds up those who have one.
type budgets struct{ starts, waits, callbacks, rest *budget }

func newBudgets() *budgets {
	limited := func(name, what string, requests, bytes int64) *budget {
		return &budget{name: name, what: what, maxRequests: requests, maxBytes: bytes, discarder: make(discarder, 1)}
	}
	return &budgets{
		starts:    limited("starts", "starts", 64<<10, 128<<20),
		waits:     limited("waits", "requests that wait for a run", 100_000, 256<<20),
		callbacks: limited("callbacks", "callbacks", 64<<10, 128<<20),
		rest:      limited("requests", "requests", 128<<10, 256<<20),
	}
}

// of returns nil for the probes and the metrics, which must answer however busy the server is.
func (b *budgets) of(route *route, r *request) *budget {
	switch {
	case route.method == http.MethodGet && !strings.HasPrefix(route.path, "/v1/"):
		return nil
	case route.isPublic():
		return b.callbacks
	case r.query.Has("wait"):
		return b.waits
	case route.id == "startRun":
		return b.starts
	default:
		return b.rest
	}
}

// share is what one request holds of its budget.
type share struct {
	budget  *budget
	monitor Monitor
	bytes   int64
	trusted bool      // its sender has a token
	unread  discarder // set if it was turned away with a large body still to come
}

// admit counts a request against its budget, until finish.
func (a *api) admit(route *route, r *request) error {
	b := a.budgets.of(route, r)
	if b == nil {
		return nil
	}
	r.share = share{budget: b, monitor: a.Monitor, trusted: !route.isPublic()}
	if b.requests.Add(1) > b.maxRequests {
		return r.turnAway()
	}
	return nil
}

// reserve reports whether there is room for more bytes of the body.
func (s *share) reserve(bytes int64) bool {
	room := s.budget.maxBytes
	if s.bytes+bytes <= smallBody {
		room += room / 4
	}
	for {
		held := s.budget.bytes.Load()
		if held+bytes > room {
			return false
		}
		if s.budget.bytes.CompareAndSwap(held, held+bytes) {
			s.bytes += bytes
			return true
		}
	}
}

func (s *share) release() {
	if s.budget != nil {
		s.budget.requests.Add(-1)
		s.budget.bytes.Add(-s.bytes)
		s.budget = nil
	}
}

// turnAway refuses a request for which there is no room.
func (r *request) turnAway() error {
	b := r.share.budget
	r.share.release()
	if r.share.monitor != nil {
		r.share.monitor.Refused(b.name)
	}
	if size := r.http.ContentLength; size < 0 || size >= keptAlive {
		r.share.unread = b.discarder
		r.writer.Header().Set("Connection", "close")
		_ = http.NewResponseController(r.writer).EnableFullDuplex()
	}
	refusal := protocol.Errorf(protocol.Overloaded, "the server has as many %s as it can hold; nothing was changed, so try again shortly", b.what)
	refusal.RetryAfter = time.Second
	return refusal
}

// finish follows the answer.
func (r *request) finish() {
	r.share.release()
	if r.share.unread != nil {
		r.share.unread.discard(r.writer, r.http)
	}
}

// meteredBody reserves a body's bytes as they come, and fails with [protocol.Overloaded] when there is no room.
type meteredBody struct {
	body  io.Reader
	share *share
}

func (m meteredBody) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	if n > 0 && !m.share.reserve(int64(n)) {
		return 0, protocol.Overloaded
	}
	return n, err
}
