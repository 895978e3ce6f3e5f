package pages

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/protocol"
)

// Request is a request that its route admits. Its context carries the viewer.
type Request struct {
	*http.Request
	Writer http.ResponseWriter // for cookies, and for answers that are not pages
}

// Viewer returns who is asking, or nil on a route for anyone.
func (r *Request) Viewer() *auth.Identity { return auth.From(r.Context()) }

// ReadForm fills PostForm from a form that has no files.
func (r *Request) ReadForm() error {
	err := r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
		return protocol.Errorf(protocol.Malformed, "The form could not be read: %.200s.", err.Error())
	}
	return err
}

// Page is what a route answers with.
type Page struct {
	Title  string
	View   *View
	Data   any // the dot of the view's "content"
	Status int // 200 by default

	// Plain is for people from outside: one narrow column, with no navigation and none of Segno's marks.
	Plain bool

	// A page stays live if it has either of these. Its route is served again whenever one of the runs changes, and
	// each Refresh, and the browser patches what differs. What people have typed, opened or focused stays. An element
	// with another id is replaced, so give a form an id that holds its task and revision. One with data-keep is left
	// alone while its id stays.
	Follow  []protocol.RunID
	Refresh time.Duration
	// LiveURL is the GET that keeps the answer to a POST live. Without it, such an answer stays as it is.
	LiveURL string

	redirect string
}

// Redirect is the answer to a form that has done its work.
func Redirect(to string) *Page { return &Page{redirect: to} }

// View is the templates of one page, within the layout.
type View struct{ parsed func() *template.Template }

//go:embed templates
var templates embed.FS

// Parse returns the view whose files define "content". They may use the components, the functions of this package
// and those given. The files are read at the first use, which spares every start of the program.
func Parse(files fs.FS, more template.FuncMap, patterns ...string) *View {
	return &View{sync.OnceValue(func() *template.Template {
		base := template.New("").Funcs(functions).Funcs(more)
		base = template.Must(base.ParseFS(templates, "templates/layout.html", "templates/components.html"))
		return template.Must(base.ParseFS(files, patterns...))
	})}
}

// frame is the dot of the layout.
type frame struct {
	*Page
	Menu       []menuEntry
	Viewer     *auth.Identity
	LogoutPath string
	Live       string
}

func (s *Site) write(r *Request, page *Page) error {
	if page.redirect != "" {
		http.Redirect(r.Writer, r.Request, page.redirect, http.StatusSeeOther)
		return nil
	}
	f := frame{Page: page, Menu: s.menu(r), LogoutPath: auth.LogoutPath, Viewer: r.Viewer(), Live: page.LiveURL}
	if f.Live == "" && r.Method == http.MethodGet && page.isLive() {
		f.Live = r.URL.RequestURI()
	}
	var text bytes.Buffer
	if err := page.View.parsed().ExecuteTemplate(&text, "layout", f); err != nil {
		return fmt.Errorf("write the page: %w", err)
	}
	r.Writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.Writer.Header().Set("Content-Length", strconv.Itoa(text.Len()))
	_ = http.NewResponseController(r.Writer).SetWriteDeadline(time.Now().Add(writeTimeout))
	r.Writer.WriteHeader(cmp.Or(page.Status, http.StatusOK))
	_, _ = r.Writer.Write(text.Bytes()) // it fails only if the browser has gone
	return nil
}

const writeTimeout = time.Minute

var (
	errInternal = protocol.Errorf(protocol.Internal, "The server failed. Its log has the cause.")
	errorView   = Parse(templates, nil, "templates/error.html")
)

// explain returns what may be shown of an error. The log gets the route's pattern, since a path may hold a token.
func (s *Site) explain(route *Route, err error) *protocol.Error {
	if refusal, known := errors.AsType[*protocol.Error](err); known {
		return refusal
	}
	if excess, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return protocol.Errorf(protocol.TooLarge, "The form is larger than its limit of %s bytes.", Count(excess.Limit))
	}
	if errors.Is(err, context.Canceled) {
		return protocol.Errorf(protocol.Unavailable, "The request was given up before its answer.")
	}
	s.config.Log.Error("a page failed", "route", route.Pattern, "error", err)
	return errInternal
}

func (s *Site) refuse(route *Route, r *Request, err error) {
	refusal := s.explain(route, err)
	page := &Page{Title: refusal.Kind.Error(), View: errorView, Data: refusal, Status: int(refusal.Kind), Plain: r.Viewer() == nil}
	switch {
	case refusal.Kind == protocol.Unauthorized && route.Access != auth.Anyone && r.Method == http.MethodGet:
		page = Redirect(auth.LoginPath + "?next=" + url.QueryEscape(r.URL.RequestURI()))
	case refusal.Kind == protocol.Unauthorized && route.Access != auth.Anyone:
		page = Redirect(auth.LoginPath)
	case refusal.RetryAfter > 0:
		r.Writer.Header().Set("Retry-After", strconv.Itoa(int((refusal.RetryAfter+time.Second-1)/time.Second)))
	}
	if err := s.write(r, page); err != nil {
		http.Error(r.Writer, s.explain(route, err).Detail, http.StatusInternalServerError)
	}
}
