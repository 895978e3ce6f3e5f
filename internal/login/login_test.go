package login_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/browsertest"
	"github.com/segno-flow/segno/internal/server"
	"github.com/segno-flow/segno/internal/server/servertest"
	"github.com/segno-flow/segno/protocol"
)

// visitor is a browser without a screen.
type visitor struct {
	*http.Client
	t    *testing.T
	home string
}

func newVisitor(t *testing.T, s *servertest.Server) visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{&http.Client{Jar: jar}, t, s.URL}
}

// shown is where a visitor has ended up.
type shown struct {
	status    int
	url, text string
}

func (v visitor) read(answer *http.Response, err error) shown {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body)
	return shown{answer.StatusCode, strings.TrimPrefix(answer.Request.URL.String(), v.home), string(text)}
}

func (v visitor) get(path string) shown { return v.read(v.Get(v.home + path)) }

func (v visitor) post(path string, form url.Values) shown {
	return v.read(v.PostForm(v.home+path, form))
}

func (v visitor) isIn() bool { return !strings.HasPrefix(v.get("/").url, "/login") }

var viewer = protocol.Grant{Role: protocol.RoleViewer}

func TestASessionEndsWithALogOutOrItsToken(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Config{})
	token := s.Grant("board", viewer)
	v, thief, other := newVisitor(t, s), newVisitor(t, s), newVisitor(t, s)
	v.post("/login", url.Values{"token": {" " + token + "\r\n"}})
	other.post("/login", url.Values{"token": {token}})
	home, _ := url.Parse(s.URL)
	thief.Jar.SetCookies(home, v.Jar.Cookies(home))
	if !v.isIn() || !thief.isIn() || v.get("/v1/flows").status != http.StatusUnauthorized {
		t.Fatal("a session should open the pages, and not the API")
	}
	if v.post("/logout", nil); v.isIn() || thief.isIn() || !other.isIn() {
		t.Fatal("a log-out should end one session, and each copy of its cookie")
	}
	if err := s.Tokens().RevokeToken(t.Context(), "board"); err != nil {
		t.Fatal(err)
	}
	if s.Grant("board", viewer); other.isIn() {
		t.Error("a session has outlived its token")
	}
}

func TestOnlyAPersonsTokenLogsInAndNoneIsShownAgain(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Config{})
	for token, says := range map[string]string{
		"segno_WRONG": "not a token of this server", "two words": "not a token of this server",
		s.Grant("pool", protocol.Grant{Role: protocol.RoleWorker, Queues: []string{"a"}}): "has no pages",
		s.Grant("shop", protocol.Grant{Role: protocol.RoleClient, Flows: []string{"a"}}):  "has no pages",
	} {
		v := newVisitor(t, s)
		if page := v.post("/login", url.Values{"token": {token}}); !strings.Contains(page.text, says) || strings.Contains(page.text, token) || v.isIn() {
			t.Errorf("%s gave %+v", token, page)
		}
	}
	forgetful := visitor{http.DefaultClient, t, s.URL}
	if page := forgetful.post("/login", url.Values{"token": {servertest.Token}}); !strings.Contains(page.text, "did not keep the session") {
		t.Errorf("without cookies, the page is %+v", page)
	}
}

func TestALogInLeadsBackButNeverToAnotherSite(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Config{})
	v := newVisitor(t, s)
	v.post("/login", url.Values{"token": {servertest.Token}})
	v.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for next, want := range map[string]string{
		"/console/runs?flow=a%20b": "/console/runs?flow=a%20b", "": "/", "https://example.com": "/", "//example.com": "/",
		`/\example.com`: "/", "/\t/example.com": "/", `/./\example.com`: "/", "/.//example.com": "/example.com", "javascript:alert(1)": "/",
	} {
		answer, err := v.Get(s.URL + "/login?next=" + url.QueryEscape(next))
		if err != nil {
			t.Fatal(err)
		}
		if answer.Body.Close(); answer.Header.Get("Location") != want {
			t.Errorf("%q leads to %q", next, answer.Header.Get("Location"))
		}
	}
}

func TestALinkLogsInOnceAndOnlyByItsButton(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Config{})
	link, err := s.As(s.Grant("board", viewer)).LoginLink(t.Context(), protocol.LoginLinkRequest{})
	if err != nil {
		t.Fatal(err)
	}
	path := strings.TrimPrefix(link.URL, s.URL)
	preview, first, second := newVisitor(t, s), newVisitor(t, s), newVisitor(t, s)
	if page := preview.get(path); !strings.Contains(page.text, "Log in as board") || preview.isIn() {
		t.Fatalf("a look at the link gave %+v", page)
	}
	if first.post(path, nil); !first.isIn() {
		t.Fatal("the link didn't log in")
	}
	if page := second.post(path, nil); !strings.Contains(page.text, "has been used") || second.isIn() {
		t.Errorf("its second use gave %+v", page)
	}
}

func TestTheCookieIsForHTTPSWhereverThatMayBeInUse(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Config{BehindProxy: true})
	for _, c := range []struct {
		host, header, value string
		status              int
		secure              bool
	}{
		{"segno.example", "Accept", "*/*", http.StatusSeeOther, true},
		{"127.0.0.1:7420", "X-Forwarded-Proto", "https", http.StatusSeeOther, true},
		{"localhost:7420", "Accept", "*/*", http.StatusSeeOther, false},
		{"segno.example", "Sec-Fetch-Site", "cross-site", http.StatusForbidden, false},
	} {
		r := httptest.NewRequest(http.MethodPost, "http://"+c.host+"/login", strings.NewReader("token="+servertest.Token))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		r.Header.Set(c.header, c.value)
		answer := httptest.NewRecorder()
		s.Handler().ServeHTTP(answer, r)
		cookie := answer.Header().Get("Set-Cookie")
		guarded := strings.Contains(cookie, "; HttpOnly") && strings.Contains(cookie, "SameSite=Lax") && !strings.Contains(cookie, servertest.Token)
		if answer.Code != c.status || guarded != (c.status == http.StatusSeeOther) ||
			strings.Contains(cookie, "; Secure") != c.secure || strings.HasPrefix(cookie, "__Host-") != c.secure {
			t.Errorf("%+v is answered %d with the cookie %s", c, answer.Code, cookie)
		}
	}
}

func TestLoggingInAndOutByKeyboard(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Config{OIDC: settingsFor(startProvider(t, func(*idToken) {}).URL)})
	b := browsertest.Start(t)
	b.Open(s.URL)
	b.Review("login")
	b.Fill("Token", "segno_WRONG")
	b.Press("Log in")
	b.Sees("not a token of this server")
	b.Review("login-refused")
	b.Fill("Token", s.Grant("board", viewer))
	b.Press("Log in")
	b.Sees("board")
	b.Press("Log out")

	b.Press("Log in with single sign-on")
	b.Sees("clerk@example.com")
	b.Press("Log out")

	link, err := s.Tokens().LoginLink(t.Context(), protocol.LoginLinkRequest{})
	if err != nil {
		t.Fatal(err)
	}
	b.Open(link.URL)
	b.Review("login-link")
	b.Press("Log in as admin")
	b.Sees("admin", "Log out")
	if referrer := browsertest.Eval[string](b, "document.referrer"); referrer != s.URL+"/" {
		t.Errorf("the page after the link knows of %s", referrer)
	}
}
