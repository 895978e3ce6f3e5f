package segno_test

import (
	"bytes"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/protocol"
)

// newUser gives a test a configuration folder of its own, and no token.
func newUser(t *testing.T) {
	for _, variable := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("SEGNO_TOKEN", "")
}

func listening(t *testing.T, db, address string, options segno.Options) (*segno.Engine, string) {
	t.Helper()
	engine, err := segno.Open(t.Context(), db, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	url, err := engine.Listen(address)
	if err != nil {
		t.Fatal(err)
	}
	return engine, url
}

func flowsAt(t *testing.T, url string) error {
	c, err := client.New(client.Options{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	_, err = c.Flows(t.Context())
	return err
}

func TestALocalClientFindsTheTokenOfWhicheverServerListens(t *testing.T) {
	newUser(t)
	var log bytes.Buffer
	options := segno.Options{Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	first, url := listening(t, filepath.Join(t.TempDir(), "first.db"), "127.0.0.1:0", options)
	address := strings.TrimPrefix(url, "http://")
	c, err := client.New(client.Options{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Flows(t.Context()); err != nil {
		t.Fatal(err)
	}
	first.Close()

	second, _ := listening(t, filepath.Join(t.TempDir(), "second.db"), address, options)
	if _, err := c.Flows(t.Context()); err != nil || second.Token() == first.Token() {
		t.Fatalf("with a second server at the address: %v", err)
	}
	second.Close()
	if strings.Contains(log.String(), first.Token()) {
		t.Errorf("the log has the token: %s", &log)
	}

	stranger := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another program at the address was sent %q", r.Header.Get("Authorization"))
	}))
	stranger.Listener.Close()
	if stranger.Listener, err = net.Listen("tcp", address); err != nil {
		t.Fatal(err)
	}
	stranger.Start()
	defer stranger.Close()
	if _, err := c.Flows(t.Context()); !errors.Is(err, protocol.Unavailable) {
		t.Errorf("the client that had a token got %v", err)
	}
	if err := flowsAt(t, url); !errors.Is(err, protocol.Unauthorized) || !strings.Contains(err.Error(), "SEGNO_TOKEN") {
		t.Errorf("a new client got %v", err)
	}
}

func TestAGivenTokenIsNotWrittenDown(t *testing.T) {
	newUser(t)
	t.Setenv("SEGNO_TOKEN", "from-the-environment\n")
	db := filepath.Join(t.TempDir(), "segno.db")
	_, url := listening(t, db, "127.0.0.1:0", segno.Options{})
	if err := flowsAt(t, url); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(db + ".token"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the token file: %v", err)
	}
}

func TestRunsAndTheTokenOutliveTheEngine(t *testing.T) {
	newUser(t)
	db := filepath.Join(t.TempDir(), "segno.db")
	first, _ := listening(t, db, "127.0.0.1:0", segno.Options{})
	if _, err := first.Deploy(t.Context(), protocol.DeployRequest{Source: "flow visit\ncustomer hello\nhello"}); err != nil {
		t.Fatal(err)
	}
	run, err := first.Start(t.Context(), protocol.StartRequest{Flow: "visit"})
	if err := errors.Join(err, first.Close(), first.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := first.Listen("127.0.0.1:0"); err == nil {
		t.Error("a closed engine listens")
	}

	second, _ := listening(t, db, "127.0.0.1:0", segno.Options{})
	run, err = second.Complete(t.Context(), protocol.CompleteRequest{Run: run.ID, Task: "hello"})
	if err != nil || run.Status != protocol.Completed || second.Token() != first.Token() {
		t.Errorf("after the restart: %+v, %v", run, err)
	}
}

func TestBadOptionsAreRefusedAndLeaveTheStoreFree(t *testing.T) {
	newUser(t)
	db := filepath.Join(t.TempDir(), "segno.db")
	for want, options := range map[string]segno.Options{
		"lease is 30ns":  {Lease: 30},
		"admin token":    {Token: "two words"},
		`service "bank"`: {Services: map[string]segno.Service{"bank": {}}},
	} {
		if _, err := segno.Open(t.Context(), db, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error should say %q, but is: %v", want, err)
		}
	}
	listening(t, db, "127.0.0.1:0", segno.Options{Lease: time.Second})
}
