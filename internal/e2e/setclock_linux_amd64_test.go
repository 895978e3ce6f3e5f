package e2e

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/testenv"
)

const settable = "segno-with-clock"

// buildSettable builds segno with one import more.
var buildSettable = sync.OnceValue(func() error {
	source, overlay := filepath.Join(binaries, "setclock.go"), filepath.Join(binaries, "overlay.json")
	for path, text := range map[string]string{
		source:  "package main\nimport _ \"github.com/segno-flow/segno/internal/e2e/testdata/setclock\"",
		overlay: fmt.Sprintf(`{"Replace": {"cmd/segno/setclock.go": %q}}`, source),
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-overlay", overlay, "-ldflags=-s -checklinkname=0", "-o", program(settable), "./cmd/segno")
	build.Dir = testenv.Root()
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
})

// clock is that of some servers, and of no other process.
type clock struct {
	t       *testing.T
	file    *os.File
	offsets struct{ Wall, Monotonic int64 }
}

func startWithClock(t *testing.T, args ...string) (*system, *clock) {
	t.Helper()
	testenv.OnlyLong(t) // segno is built again
	if err := buildSettable(); err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "clock"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	s, c := &system{api: &api{t: t}}, &clock{t: t, file: file}
	c.jump(0)
	db, count := newStore(t)
	for range count {
		address := freeAddress(t)
		n := &node{t: t, url: "http://" + address, args: append([]string{"serve", "--db", db, "--listen", address}, args...)}
		n.process = launch(t, []string{"SEGNO_TEST_CLOCK=" + file.Name()}, settable, n.args...)
		n.awaitReady(n.url)
		s.nodes, s.urls = append(s.nodes, n), append(s.urls, n.url)
	}
	return s, c
}

// jump sets the wall clock, as a person or a time service would.
func (c *clock) jump(by time.Duration) {
	c.t.Helper()
	c.offsets.Wall += int64(by.Seconds())
	data, _ := binary.Append(nil, binary.NativeEndian, c.offsets)
	if _, err := c.file.WriteAt(data, 0); err != nil {
		c.t.Fatal(err)
	}
}

// pass lets time go by at once, for deadlines too.
func (c *clock) pass(time time.Duration) {
	c.t.Helper()
	c.offsets.Monotonic += int64(time.Seconds())
	c.jump(time)
	httpClient.CloseIdleConnections() // or the server times one out just as it is used again
}

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.offsets.Wall) * time.Second) }
