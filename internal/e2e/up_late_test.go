//go:build unix

package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
)

// The launcher and a member each hear of the failure by a call of their own, and here the member's is never answered.
func TestUpSaysWhyAProgramWasNotReadyWhoeverHearsFirst(t *testing.T) {
	t.Parallel()
	proxy := httputil.NewSingleHostReverseProxy(testenv.Must(url.Parse(startSystem(t).urls[0])))
	proxy.ModifyResponse = func(answer *http.Response) error {
		body, err := io.ReadAll(answer.Body)
		_ = answer.Body.Close()
		if answer.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"do":"abort"`)) {
			<-answer.Request.Context().Done()
		}
		return err
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)

	u := bringUp(t, "timeout: 3s\nmembers:\n  bad: {command: sleep 600, ready: {tcp: '"+freeAddress(t)+"'}}", "SEGNO_URL="+front.URL)
	if u.exitCode() != 1 {
		t.Errorf("the exit code is %d", u.exitCode())
	}
	u.saidInOrder("bad * is not ready: dial tcp", "segno: the stack s has failed")
}
