package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/certs/certstest"
	"github.com/segno-flow/segno/protocol"
)

func (a *api) grant(body string) string {
	a.t.Helper()
	return accepted[protocol.NewToken](a.t, a.post("/v1/tokens", body)).Secret
}

// onEachNode makes a request of all nodes, and expects one status.
func (s *system) onEachNode(r request, status int) {
	s.t.Helper()
	for range s.nodes {
		if answer := s.do(r); answer.status != status {
			s.t.Fatalf("%s %s should be answered %d: %s", r.method, r.url, status, answer)
		}
	}
}

// visit makes a browser's request, of the next node, and says where it was sent. Cookies hold for all ports of a host.
func (s *system) visit(jar http.CookieJar, method, path, form string) (location string) {
	s.t.Helper()
	r, _ := http.NewRequestWithContext(s.t.Context(), method, s.url(path), strings.NewReader(form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	browser := http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := browser.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer answer.Body.Close()
	_, _ = io.Copy(io.Discard, answer.Body)
	if policy := answer.Header.Get("Referrer-Policy"); policy != "strict-origin" {
		s.t.Errorf("%s has the referrer policy %q", path, policy)
	}
	return answer.Header.Get("Location")
}

func (s *system) expectSession(jar http.CookieJar, want bool) {
	s.t.Helper()
	for range s.nodes {
		if to := s.visit(jar, "GET", "/", ""); strings.HasPrefix(to, "/login") == want {
			s.t.Fatalf("logged in should be %v, and the browser is sent to %q", want, to)
		}
	}
}

func TestTokensAndSessionsHoldOnAllNodesAndAreKeptNowhere(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		db, count := newStore(t)
		s := startNodes(t, db, count, "--log-level", "debug")
		s.deploy("flow job\nworker work\nwork")
		run := accepted[protocol.Run](t, s.post("/v1/runs", `{"flow": "job"}`)).ID.String()
		board, pool := s.grant(`{"name": "board", "role": "viewer"}`), s.grant(`{"name": "pool", "role": "worker", "queues": ["work"]}`)
		reading := request{method: "GET", url: "/v1/runs/" + run, token: board}
		s.onEachNode(reading, 200)
		claim := accepted[protocol.WorkResponse](t, s.do(request{
			method: "POST", url: "/v1/work", token: pool, body: `{"queues": ["work"], "max": 1, "wait": "10s"}`,
		})).Tasks[0].Token

		link, _ := url.Parse(accepted[protocol.LoginLink](t, s.do(request{method: "POST", url: "/v1/login-links", token: board})).URL)
		byLink, _ := cookiejar.New(nil)
		byToken, _ := cookiejar.New(nil)
		s.visit(byLink, "GET", link.Path, "")
		s.expectSession(byLink, false)
		s.visit(byLink, "POST", link.Path, "")
		s.visit(byToken, "POST", "/login", "token="+adminToken)
		secrets := []string{adminToken, board, pool, claim, filepath.Base(link.Path), byLink.Cookies(link)[0].Value, byToken.Cookies(link)[0].Value}

		customer := accepted[protocol.Link](t, s.post("/v1/runs/"+run+"/link", "")).Token
		accepted[protocol.Stack](t, s.do(request{method: "PUT", url: "/v1/stacks/shop", body: `{"members": {"db": {}}}`}))
		member := accepted[protocol.NewToken](t, s.post("/v1/stacks/shop/members/db/token", "")).Secret
		secrets = append(secrets, customer, member)

		for _, secret := range secrets { // in every place where one may be put by mistake
			s.visit(nil, "POST", "/login", "token=x"+secret)
			s.visit(nil, "GET", "/login/link/"+secret+"?token="+secret, "")
			s.visit(nil, "GET", "/my/"+secret, "")
			s.visit(nil, "POST", "/my/"+secret+"/runs/"+run+"/tasks/work/answer", "")
			s.do(request{method: "GET", url: "/v1/flows", token: secret + "x"})
			s.get("/v1/runs?token=" + secret)
			s.do(request{method: "DELETE", url: "/v1/tokens/" + secret})
			s.post("/v1/callbacks/"+secret, `{"output": 1}`)
		}
		var kept bytes.Buffer
		for _, n := range s.nodes {
			kept.Write(s.get("/metrics").body)
			kept.WriteString(n.output.String())
		}
		kept.Write(s.get("/v1/runs/" + run + "/history").body)
		for _, file := range []string{db, db + "-wal"} {
			text, _ := os.ReadFile(file) // on SQLite
			kept.Write(text)
		}
		for _, secret := range secrets {
			if bytes.Contains(kept.Bytes(), []byte(secret)) {
				t.Errorf("a log, the metrics, the history or the store has %s", secret)
			}
		}
		if !strings.Contains(kept.String(), "name=board role=viewer by=admin") {
			t.Error("no log says who made the token")
		}

		s.restart()
		s.onEachNode(reading, 200)
		s.expectSession(byLink, true)
		s.expectSession(byToken, true)
		accepted[struct{}](t, s.do(request{method: "DELETE", url: "/v1/tokens/board"}))
		s.onEachNode(reading, 401)
		s.expectSession(byLink, false)
		copied, _ := cookiejar.New(nil)
		copied.SetCookies(link.JoinPath("../../.."), byToken.Cookies(link))
		s.expectSession(copied, true)
		s.visit(byToken, "POST", "/logout", "")
		s.expectSession(copied, false)
	})
}

func TestServingWithTLS(t *testing.T) {
	t.Parallel()
	folder, address := t.TempDir(), freeAddress(t)
	cert, _ := certstest.Write(t, folder, "first")
	settings := filepath.Join(folder, "segno.yaml")
	if err := os.WriteFile(settings, []byte("tls: {cert: tls.crt, key: tls.key}"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := launch(t, nil, "segno", "serve", "--listen", address, "--config", settings)
	eventually(t, "the server to listen", func() bool { return strings.Contains(server.output.String(), "url=https://"+address) })
	call := func(scheme, authority string) (int, string) {
		p := launch(t, []string{"SEGNO_URL=" + scheme + address, "SEGNO_CA_FILE=" + authority}, "segno", "console")
		return p.exitCode(), p.output.String()
	}
	if code, says := call("https://", cert); code != 0 || !strings.HasPrefix(says, "https://"+address+"/login/link/") {
		t.Errorf("with the authority, the client ends with %d: %s", code, says)
	}
	if code, says := call("https://", ""); code != 1 || !strings.Contains(says, "SEGNO_CA_FILE") {
		t.Errorf("without it, the client ends with %d: %s", code, says)
	}
	if code, says := call("http://", cert); code != 1 || !strings.Contains(says, "HTTPS server") {
		t.Errorf("without TLS, the client ends with %d: %s", code, says)
	}
	certstest.Write(t, folder, "renewed")
	eventually(t, "the renewed certificate", func() bool {
		code, _ := call("https://", cert)
		return code == 0
	})
}

func TestPlainHTTPBeyondLoopbackIsRefusedBeforeAnySocketIsOpen(t *testing.T) {
	t.Parallel()
	taken := httptest.NewServer(nil) // so that a server which wrongly went ahead would find its port in use
	defer taken.Close()
	for _, command := range []string{"serve", "demo"} {
		p := launch(t, nil, "segno", command, "--listen", strings.TrimPrefix(taken.URL, "http://127.0.0.1"))
		if code := p.exitCode(); code != 1 || !strings.Contains(p.output.String(), "--behind-proxy") {
			t.Errorf("%s ends with %d: %s", command, code, p.output.String())
		}
	}
}
