package portal

import (
	"cmp"
	"maps"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/desk"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/protocol"
)

// StartPath is followed by the name of a flow that anyone may start.
const StartPath = "/start/"

var startView = view("start")

func (p *portal) startRoutes() []pages.Route {
	return []pages.Route{
		{Pattern: "GET " + StartPath + "{flow}", Access: auth.Anyone, Serve: p.offerStart},
		{Pattern: "POST " + StartPath + "{flow}", Access: auth.Anyone, MaxBody: 1 << 10, Serve: p.start},
	}
}

type start struct {
	flow.Page
	Visit string
}

func (p *portal) offerStart(r *pages.Request) (*pages.Page, error) {
	page, err := p.Desk.PublicPage(r.Context(), r.PathValue("flow"))
	return &pages.Page{Title: page.Title, View: startView, Data: start{page, desk.NewVisit()}, Plain: true}, err
}

func (p *portal) start(r *pages.Request) (*pages.Page, error) {
	name := r.PathValue("flow")
	page, err := p.Desk.PublicPage(r.Context(), name)
	if err := cmp.Or(err, r.ReadForm()); err != nil {
		return nil, err
	}
	if wait := p.starts.take(name, cmp.Or(page.StartsPerMinute, flow.DefaultStartsPerMinute), p.networkOf(r.Request), time.Now()); wait > 0 {
		refusal := protocol.Errorf(protocol.Overloaded, "Too many have been started just now. Please try again in a minute.")
		refusal.RetryAfter = wait
		return nil, refusal
	}
	path, err := p.Desk.StartPublic(r.Context(), name, r.PostForm.Get("visit"))
	return pages.Redirect(hereAt(path)), err
}

// networkOf returns a visitor's address, or with IPv6 their network, all of whose addresses are theirs to use.
func (p *portal) networkOf(r *http.Request) netip.Prefix {
	text := r.RemoteAddr
	if forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ","); p.BehindProxy && forwarded != "" {
		text = strings.TrimSpace(forwarded[strings.LastIndexByte(forwarded, ',')+1:]) // the visitor may have written the others
	}
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text) // all that can't be read share one limit
		address = withPort.Addr()
	}
	network, _ := address.Unmap().Prefix(min(address.Unmap().BitLen(), 64))
	return network
}

// A visitor gets this share of a flow's starts, so that one can't use them up.
const visitorsShare = 6

// startLimits bounds the public starts on this node, for each flow and for each visitor of it.
type startLimits struct {
	lock     sync.Mutex
	limiters map[starter]*rate.Limiter
	tidied   time.Time
}

type starter struct {
	flow    string
	network netip.Prefix
	all     bool
}

// take counts a start, or says how long it would have to wait.
func (s *startLimits) take(flow string, perMinute int, network netip.Prefix, now time.Time) time.Duration {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.limiters == nil {
		s.limiters = map[starter]*rate.Limiter{}
	}
	if now.Sub(s.tidied) > time.Minute {
		maps.DeleteFunc(s.limiters, func(_ starter, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) })
		s.tidied = now
	}
	// The flow's limit comes first, so only a start that it allows can add a visitor to the map.
	all := s.limiter(starter{flow: flow, all: true}, perMinute)
	if wait := untilNext(all, now); wait > 0 {
		return wait
	}
	one := s.limiter(starter{flow: flow, network: network}, max(perMinute/visitorsShare, 1))
	if wait := untilNext(one, now); wait > 0 {
		return wait
	}
	all.AllowN(now, 1)
	one.AllowN(now, 1)
	return 0
}

func (s *startLimits) limiter(key starter, perMinute int) *rate.Limiter {
	if l := s.limiters[key]; l == nil || l.Burst() != perMinute { // a deploy may have changed it
		s.limiters[key] = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	return s.limiters[key]
}

func untilNext(l *rate.Limiter, now time.Time) time.Duration {
	return time.Duration((1 - l.TokensAt(now)) / float64(l.Limit()) * float64(time.Second))
}
