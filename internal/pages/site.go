// Package pages is what all pages for browsers share: the layout and its components, the protective headers, and live
// updates.
//
// A package parses its templates with [Parse] and adds its routes to the server's [Site]:
//
//	//go:embed templates
//	var templates embed.FS
//	var stacksView = pages.Parse(templates, nil, "templates/stacks.html") // which defines "content"
//
//	site.Add(pages.Route{Pattern: "GET /console/stacks", Menu: "Stacks", Order: 50, Access: auth.Readers, Serve: c.stacks})
//
//	func (c *console) stacks(r *pages.Request) (*pages.Page, error) {
//		stacks, err := c.service.Stacks(r.Context())
//		return &pages.Page{Title: "Stacks", View: stacksView, Data: stacks, Refresh: 2 * time.Second}, err
//	}
//
// templates/components.html lists the components, and assets/segno.css the classes. The content security policy
// forbids style attributes, inline scripts and everything from other hosts.
package pages

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/segno-flow/segno/internal/accounts"
	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/protocol"
)

// Config is what a site stands on.
type Config struct {
	Guard *auth.Guard
	Runs  protocol.RunWatcher
	Log   *slog.Logger
}

// Route is one page or form target. A GET must change nothing, since live updates repeat it.
type Route struct {
	Pattern string // as for [http.ServeMux], with its method

	// Access is who may ask; nobody, if it is zero. Under [auth.Anyone] no one is identified, and Serve checks what it must.
	Access auth.Rule

	// Menu puts a GET in the navigation of those whom it admits, sorted by Order. The entry is marked on all pages
	// below its path.
	Menu  string
	Order int

	MaxBody int64 // DefaultMaxBody if zero; negative leaves the limit to Serve

	// Serve returns nil, nil if it has answered by itself. A [*protocol.Error] becomes a page with its status and text.
	Serve func(*Request) (*Page, error)
}

// DefaultMaxBody holds the largest payload, even if its encoding as a form triples it.
const DefaultMaxBody = 3*protocol.MaxPayload + 64<<10

func (r *Route) path() string { return r.Pattern[strings.IndexByte(r.Pattern, ' ')+1:] }

// Site is all pages of a server.
type Site struct {
	config  Config
	routes  []Route
	origins *http.CrossOriginProtection
	streams context.Context
	end     context.CancelFunc
}

// New returns a site that has only its assets and its home.
func New(config Config) *Site {
	s := &Site{config: config, origins: http.NewCrossOriginProtection()}
	s.streams, s.end = context.WithCancel(context.Background())
	s.Add(Route{Pattern: "GET " + assetsPath + "{name}", Access: auth.Anyone, Serve: serveAsset},
		Route{Pattern: "GET /{$}", Access: auth.Readers | auth.Staff, Serve: s.home})
	return s
}

// Add adds routes, which must happen before [Site.Before].
func (s *Site) Add(routes ...Route) {
	s.routes = append(s.routes, routes...)
	slices.SortStableFunc(s.routes, func(a, b Route) int { return cmp.Compare(a.Order, b.Order) })
}

// Routes lists all routes.
func (s *Site) Routes() []Route { return slices.Clone(s.routes) }

// Before returns a handler that serves the pages, and leaves each path that begins differently to the API.
func (s *Site) Before(api http.Handler) http.Handler {
	mux, sections := http.NewServeMux(), map[string]bool{}
	for _, route := range s.routes {
		mux.Handle(route.Pattern, s.handler(route))
		sections[section(strings.TrimSuffix(route.path(), "{$}"))] = true
	}
	mux.Handle("/", s.handler(Route{Access: auth.Anyone, Serve: func(*Request) (*Page, error) {
		return nil, protocol.Errorf(protocol.NotFound, "There is no page at this address.")
	}}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sections[section(r.URL.Path)] {
			mux.ServeHTTP(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	})
}

func section(path string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return first
}

// EndStreams ends all live updates, which would keep a server from stopping.
func (s *Site) EndStreams() { s.end() }

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func protect(header http.Header) {
	header.Set("Content-Security-Policy", policy)
	// A path may hold a token, and stays out. With no-referrer a form's Origin would be null, and that is all by which a
	// browser without Sec-Fetch-Site, such as Safari before 16.4, shows that the form is ours.
	header.Set("Referrer-Policy", "strict-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Robots-Tag", "noindex")
	header.Set("Cache-Control", "no-store")
}

func (s *Site) handler(route Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		protect(w.Header())
		if route.MaxBody >= 0 {
			r.Body = http.MaxBytesReader(w, r.Body, cmp.Or(route.MaxBody, DefaultMaxBody))
		}
		if r.Method == http.MethodGet && r.Header.Get("Accept") == streamType {
			s.stream(&route, w, r)
			return
		}
		req := &Request{Request: r, Writer: w}
		page, err := s.serve(&route, req)
		if err == nil && page != nil {
			err = s.write(req, page)
		}
		if err != nil {
			s.refuse(&route, req, err)
		}
	}
}

func (s *Site) serve(route *Route, req *Request) (page *Page, err error) {
	defer func() {
		if value := recover(); value == http.ErrAbortHandler { //nolint:errorlint // net/http compares it this way
			panic(value)
		} else if value != nil {
			s.config.Log.Error("a page panicked", "route", route.Pattern, "panic", value, "stack", string(debug.Stack()))
			page, err = nil, errInternal
		}
	}()
	if err := s.checkOrigin(req.Request); err != nil {
		return nil, err
	}
	ctx, leave, err := s.config.Guard.AdmitBrowser(req.Request, route.Access)
	if err != nil {
		return nil, err
	}
	defer leave()
	req.Request = req.WithContext(ctx)
	return route.Serve(req)
}

// checkOrigin refuses a form from another site, and one that came by plain HTTP, over which no session would hold.
func (s *Site) checkOrigin(r *http.Request) error {
	origin, err := url.Parse(r.Header.Get("Origin"))
	isTrustedByBrowser := r.Header.Get("Sec-Fetch-Site") != "" // which it sends to no other address
	switch {
	case r.Method == http.MethodPost && err == nil && origin.Scheme == "http" && !isTrustedByBrowser && !accounts.IsLocal(origin):
		return protocol.Errorf(protocol.Forbidden, "Nothing was done, because the page was opened over plain HTTP. "+
			"Forms work only at an address that begins with https://, or on localhost.")
	case s.origins.Check(r) != nil:
		return protocol.Errorf(protocol.Forbidden, "Nothing was done, because the form was not sent from this site.")
	}
	return nil
}

// home leads to the first page that the viewer may see.
func (s *Site) home(r *Request) (*Page, error) {
	if entries := s.menu(r); len(entries) > 0 {
		return Redirect(entries[0].Path), nil
	}
	return nil, protocol.Errorf(protocol.NotFound, "Your role has no pages.")
}

type menuEntry struct {
	Title, Path string
	Current     bool
}

func (s *Site) menu(r *Request) (entries []menuEntry) {
	for _, route := range s.routes {
		if path := strings.TrimSuffix(route.path(), "{$}"); route.Menu != "" && r.Viewer().Is(route.Access) {
			entries = append(entries, menuEntry{route.Menu, path, strings.HasPrefix(r.URL.Path, path)})
		}
	}
	return entries
}
