package pages

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
)

const (
	streamType = "text/event-stream"
	// longestSilence keeps proxies from cutting a stream, and bounds how long one outlives its viewer's session.
	longestSilence = 20 * time.Second
	// shortestGap spares the server when a run changes faster than anyone can read.
	shortestGap = 150 * time.Millisecond
)

func (p *Page) isLive() bool { return len(p.Follow) > 0 || p.Refresh > 0 }

// update is the data of one server-sent event.
type update struct {
	Content string `json:"content,omitzero"`
	Last    bool   `json:"last,omitzero"`   // the page is live no longer
	Reload  bool   `json:"reload,omitzero"` // it has become a refusal or a redirection
}

// stream serves a route again and again, with its checks, and sends the content whenever it differs.
func (s *Site) stream(route *Route, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.streams, cancel)()
	w.Header().Set("Content-Type", streamType)
	w.Header().Set("X-Accel-Buffering", "no")
	var sent string
	for seen := map[protocol.RunID]int{}; ctx.Err() == nil; pause.For(ctx, shortestGap) {
		req := &Request{Request: r.WithContext(ctx), Writer: unheard{}}
		page, next, err := s.render(route, req)
		if err != nil && protocol.Temporary(s.explain(route, err)) {
			return // the browser shows that it is cut off, and tries again
		}
		changed := next.Content != sent || next.Last
		if sent = next.Content; send(w, next, changed) != nil || next.Last {
			return
		}
		seen = s.awaitChange(ctx, page, seen)
	}
}

func (s *Site) render(route *Route, req *Request) (*Page, update, error) {
	page, err := s.serve(route, req)
	if err != nil || page == nil || page.redirect != "" {
		return nil, update{Last: true, Reload: true}, err
	}
	var content bytes.Buffer
	err = page.View.parsed().ExecuteTemplate(&content, "content", page.Data)
	return page, update{Content: content.String(), Last: !page.isLive()}, err
}

func send(w http.ResponseWriter, next update, changed bool) (err error) {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	event := []byte(":\n\n")
	if changed {
		if event, err = json.Marshal(next, jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
		event = fmt.Appendf(nil, "data: %s\n\n", event)
	}
	if _, err := w.Write(event); err != nil {
		return err
	}
	return control.Flush()
}

// awaitChange waits until a page may look different, and returns the latest event seen of each of its runs. A run
// that is new to it ends the wait at once, so no change falls between a reading and the wait.
func (s *Site) awaitChange(ctx context.Context, page *Page, seen map[protocol.RunID]int) map[protocol.RunID]int {
	wait := longestSilence
	if page.Refresh > 0 {
		wait = min(wait, page.Refresh)
	}
	ctx, changed := context.WithTimeout(ctx, wait)
	defer changed()
	latest := make([]int, len(page.Follow))
	var waits sync.WaitGroup
	for i, id := range page.Follow {
		waits.Go(func() {
			if latest[i], _ = s.config.Runs.AwaitEvent(ctx, id, seen[id], wait); latest[i] > seen[id] {
				changed()
			}
		})
	}
	<-ctx.Done()
	waits.Wait()
	now := make(map[protocol.RunID]int, len(latest))
	for i, id := range page.Follow {
		now[id] = max(latest[i], seen[id])
	}
	return now
}

// unheard takes what a route writes by itself while it is served for a stream.
type unheard struct{}

func (unheard) Header() http.Header       { return http.Header{} }
func (unheard) Write([]byte) (int, error) { return 0, http.ErrBodyNotAllowed }
func (unheard) WriteHeader(int)           {}
