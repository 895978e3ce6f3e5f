package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
)

const adminToken = "the-admin-token-of-the-end-to-end-tests"

var patience = testenv.Patience

// process is a program under test. It is killed when its test ends.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	output transcript // stdout and stderr
	exited chan struct{}
}

// launch starts a program in an empty folder, with its standard input at its end.
func launch(t *testing.T, env []string, name string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(program(name), args...), exited: make(chan struct{})}
	p.cmd.Dir = t.TempDir()
	p.cmd.Env = append(append(os.Environ(), "SEGNO_TOKEN="+adminToken), env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // exitCode reports it
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("%s %q wrote:\n%.4000s", name, args, p.output.String())
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// exitCode waits for the process to end.
func (p *process) exitCode() int {
	p.t.Helper()
	await(p.t, "the process to end", p.exited)
	return p.cmd.ProcessState.ExitCode()
}

// awaitReady waits until the process says that it serves at the URL.
func (p *process) awaitReady(url string) {
	p.t.Helper()
	eventually(p.t, url+" to be ready", func() bool {
		select {
		case <-p.exited:
			p.t.Fatalf("the server ended: %s", p.cmd.ProcessState)
		default:
		}
		answer, err := send(p.t.Context(), request{method: "GET", url: url + "/readyz"})
		return err == nil && answer.ok()
	})
}

// transcript is output that may be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := testenv.FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func await[T any](t *testing.T, what string, signal <-chan T) T {
	t.Helper()
	return testenv.Await(t, what, signal)
}

var eventually = testenv.Eventually
