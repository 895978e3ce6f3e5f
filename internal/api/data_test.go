package api_test

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/segno-flow/segno/internal/api"
	"github.com/segno-flow/segno/internal/auth/authtest"
	"github.com/segno-flow/segno/internal/blob"
	"github.com/segno-flow/segno/internal/server"
	"github.com/segno-flow/segno/internal/server/servertest"
	"github.com/segno-flow/segno/protocol"
)

func refOf(content string) protocol.DataRef { return sha256.Sum256([]byte(content)) }

func TestAFileIsNeverServedAsAPage(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Config{})
	const page = "\uFEFF<html><script>alert(1)</script>\r\n"
	path := "/v1/data/" + refOf(page).String()
	for _, line := range []string{"POST /v1/data", "PUT " + path} {
		if stored := read[protocol.DataInfo](t, send(s, bearer, line, page), 200); stored.Ref != refOf(page) || stored.Size != int64(len(page)) {
			t.Errorf("%s stored %v", line, stored)
		}
	}
	for method, body := range map[string]string{"GET ": page, "HEAD ": ""} {
		answer := send(s, bearer, method+path, "")
		header := answer.Header()
		if answer.Code != 200 || answer.Body.String() != body || header.Get("Content-Length") != fmt.Sprint(len(page)) ||
			header.Get("Content-Type") != "application/octet-stream" || header.Get("X-Content-Type-Options") != "nosniff" ||
			!strings.HasPrefix(header.Get("Content-Disposition"), "attachment") {
			t.Errorf("%s gave %d %v %q", method, answer.Code, header, answer.Body)
		}
	}
}

func TestARefusedTransferSaysWhy(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Config{})
	path := "/v1/data/" + refOf("other").String()
	for _, c := range []struct {
		method, path, contentType string
		size                      int64
		status                    int
		detail                    string
	}{
		{"PUT", path, "", 4, 422, "nothing was stored"},
		{"GET", path, "", 4, 404, "has no file"},
		{"GET", "/v1/data/..%2Fsegno.db.token", "", 4, 422, "not a data reference"},
		{"POST", "/v1/data", "multipart/form-data; boundary=x", 4, 415, "not a form"},
		{"POST", "/v1/data", "", protocol.MaxDataSize + 1, 413, "64 GiB"},
		{"GET", "/v1/data/" + refOf("text").String(), "", 4, 404, "has no file"},
	} {
		request, answer := httptest.NewRequest(c.method, c.path, strings.NewReader("text")), httptest.NewRecorder()
		request.ContentLength, request.Header = c.size, http.Header{"Authorization": {bearer}, "Content-Type": {c.contentType}}
		s.Handler().ServeHTTP(answer, request)
		if problem := read[protocol.Error](t, answer, c.status); !strings.Contains(problem.Detail, c.detail) {
			t.Errorf("%s %s: %q doesn't say %q", c.method, c.path, problem.Detail, c.detail)
		}
	}
}

func TestTheDocumentDescribesFilesAsBytes(t *testing.T) {
	t.Parallel()
	type body struct {
		Content map[string]protocol.JSON `json:"content"`
	}
	paths := read[struct {
		Paths map[string]map[string]struct {
			Request   body            `json:"requestBody"`
			Responses map[string]body `json:"responses"`
		} `json:"paths"`
	}](t, send(servertest.Start(t, server.Config{}), "", "GET /openapi.json", ""), 200).Paths
	file := paths["/v1/data/{ref}"]
	for i, b := range []body{paths["/v1/data"]["post"].Request, file["put"].Request, file["get"].Responses["200"]} {
		if len(b.Content) != 1 || b.Content["application/octet-stream"] == nil {
			t.Errorf("body %d is described as %s", i, b.Content)
		}
	}
}

// oneConnection is a listener with no socket, so that its deadlines follow a test's clock.
type oneConnection struct {
	net.Listener
	conns chan net.Conn
}

func (l oneConnection) Accept() (net.Conn, error) {
	if conn, open := <-l.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (oneConnection) Close() error { return nil }

// beginTransfer sends the head of a request to a server whose own timeouts are short.
func beginTransfer(t *testing.T, line string, size int, stored string) net.Conn {
	folder, err := blob.OpenFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	store := blob.New(folder, log)
	if _, err := store.PutData(t.Context(), strings.NewReader(stored)); err != nil {
		t.Fatal(err)
	}
	near, far := net.Pipe()
	t.Cleanup(func() { near.Close() })
	listener := oneConnection{conns: make(chan net.Conn, 1)}
	listener.conns <- far
	close(listener.conns)
	var unused struct{ protocol.Service }
	handler := api.New(api.Config{Service: unused, Data: store, Guard: authtest.Guard(servertest.Token), Log: log})
	_ = (&http.Server{Handler: handler, ReadTimeout: time.Second, WriteTimeout: time.Second}).Serve(listener)
	fmt.Fprintf(near, "%s HTTP/1.1\r\nHost: segno\r\nAuthorization: %s\r\nContent-Length: %d\r\n\r\n", line, bearer, size)
	return near
}

func TestAnUploadEndsOnlyWhenItStandsStill(t *testing.T) {
	for sent, status := range map[int]int{100: 200, 99: 408} {
		synctest.Test(t, func(t *testing.T) {
			conn := beginTransfer(t, "POST /v1/data", 100, "")
			for range sent {
				<-time.After(50 * time.Second)
				fmt.Fprint(conn, "x")
			}
			answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
			if err != nil || answer.StatusCode != status {
				t.Fatalf("after %d bytes of 100, the answer is %v, %v", sent, answer, err)
			}
			answer.Body.Close()
			conn.Close()
			<-time.After(time.Second) // the server lingers over a connection that it closes
		})
	}
}

func TestADownloadEndsOnlyWhenItStandsStill(t *testing.T) {
	content := strings.Repeat("x", 4<<20)
	for pause, whole := range map[time.Duration]bool{20 * time.Second: true, 2 * time.Minute: false} {
		synctest.Test(t, func(t *testing.T) {
			answer, err := http.ReadResponse(bufio.NewReader(beginTransfer(t, "GET /v1/data/"+refOf(content).String(), 0, content)), nil)
			if err != nil {
				t.Fatal(err)
			}
			defer answer.Body.Close()
			for err == nil {
				<-time.After(pause)
				_, err = io.CopyN(io.Discard, answer.Body, 128<<10)
			}
			if errors.Is(err, io.EOF) != whole {
				t.Errorf("with pauses of %v, the download ended with %v", pause, err)
			}
		})
	}
}
