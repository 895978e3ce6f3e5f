package client

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// pipedClient has a server with no socket, so that all waits follow the test's clock.
func pipedClient(t *testing.T, serve func(*http.Request, io.Writer)) *Client {
	c, err := New(Options{URL: DefaultURL, Token: "token-for-tests"})
	if err != nil {
		t.Fatal(err)
	}
	c.nodes[0].transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		t.Cleanup(func() { far.Close() })
		go func() {
			if request, err := http.ReadRequest(bufio.NewReader(far)); err == nil {
				serve(request, far)
			}
		}()
		return near, nil
	}}
	return c
}

// delay is content of no length that takes its time.
type delay time.Duration

func (p delay) Read([]byte) (int, error) {
	<-time.After(time.Duration(p))
	return 0, io.EOF
}

func TestAnUploadEndsOnlyWhenTheServerStandsStill(t *testing.T) {
	half := strings.Repeat("x", 1<<20)
	ref := protocol.DataRef(sha256.Sum256([]byte(half + half)))
	for _, stalls := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			c := pipedClient(t, func(r *http.Request, w io.Writer) {
				for err := error(nil); err == nil; _, err = io.CopyN(io.Discard, r.Body, 64<<10) {
					if stalls {
						return
					}
					<-time.After(50 * time.Second)
				}
				body := fmt.Sprintf(`{"ref": "%s", "size": %d}`, ref, 2*len(half))
				fmt.Fprintf(w, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
			})
			_, err := c.PutData(t.Context(), io.MultiReader(strings.NewReader(half), delay(time.Hour), strings.NewReader(half)))
			if stalls != (err != nil) || stalls && !strings.Contains(err.Error(), "silent for 1m") {
				t.Errorf("with stalls = %t, the error is %v", stalls, err)
			}
		})
	}
}

func TestADownloadEndsOnlyWhenTheServerStandsStill(t *testing.T) {
	for _, sent := range []string{"abcdef", "abc"} {
		synctest.Test(t, func(t *testing.T) {
			c := pipedClient(t, func(_ *http.Request, w io.Writer) {
				fmt.Fprint(w, "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n")
				for _, letter := range sent {
					<-time.After(50 * time.Second)
					fmt.Fprintf(w, "%c", letter)
				}
			})
			data, err := c.GetData(t.Context(), sha256.Sum256([]byte("abcdef")))
			if err != nil {
				t.Fatal(err)
			}
			defer data.Close()
			got, err := io.ReadAll(io.MultiReader(io.LimitReader(data, 1), delay(time.Hour), data))
			if stalls := len(sent) < 6; string(got) != sent || stalls != (err != nil) || stalls && !strings.Contains(err.Error(), "3 of 6 bytes (it was silent") {
				t.Errorf("of %q came %q, and then %v", sent, got, err)
			}
		})
	}
}
