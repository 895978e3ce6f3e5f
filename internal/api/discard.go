package api

import (
	"bufio"
	"net/http"
	"sync"
	"time"

	"github.com/segno-flow/segno/protocol"
)

const (
	discardTurn = 25 * time.Millisecond // after which a slow sender goes on beside the next
	discardWait = 10 * time.Second
)

// discarder takes the bodies of requests that were refused unread. Many clients read the answer only when they have
// sent all, and would otherwise find a broken connection in its place. Bodies take turns, because hundreds at once
// would leave the engine's writer next to no time on a core.
type discarder chan struct{}

func (d discarder) discard(w http.ResponseWriter, r *http.Request) {
	if http.NewResponseController(w).Flush() != nil {
		return
	}
	select {
	case d <- struct{}{}:
	case <-time.After(discardWait):
		return
	}
	endTurn := sync.OnceFunc(func() { <-d })
	defer endTurn()
	defer time.AfterFunc(discardTurn, endTurn).Stop()
	_, _ = bufio.NewReaderSize(r.Body, 64<<10).Discard(protocol.MaxWorkBody) // it ends with the body, or the connection
}
