//go:build unix

package supervise

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/testenv"
)

const patience = 30 * time.Second

// lifeline is a pipe that a script inherits as descriptor 3. It ends only when all of the script's processes have.
type lifeline struct {
	t     *testing.T
	lines *bufio.Reader
	their *os.File
}

func newLifeline(t *testing.T, cmd *exec.Cmd) *lifeline {
	t.Helper()
	ours, theirs, err := os.Pipe()
	if err == nil {
		err = ours.SetReadDeadline(time.Now().Add(patience))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ours.Close() })
	cmd.ExtraFiles = []*os.File{theirs}
	return &lifeline{t, bufio.NewReader(ours), theirs}
}

func (l *lifeline) line() string {
	l.t.Helper()
	line, err := l.lines.ReadString('\n')
	if err != nil {
		l.t.Fatal(err)
	}
	return strings.TrimSpace(line)
}

func (l *lifeline) awaitEnd() {
	l.t.Helper()
	l.their.Close()
	if _, err := io.ReadAll(l.lines); err != nil {
		l.t.Fatalf("a process is still alive: %v", err)
	}
}

func startScript(t *testing.T, script string, stdin io.Reader, stdout io.Writer) (*Process, *lifeline) {
	t.Helper()
	t.Parallel()
	cmd := exec.Command(testenv.Program(t, "sh"), "-c", script)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	life := newLifeline(t, cmd)
	p, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return p, life
}

func expectExit(t *testing.T, p *Process, want Exit) {
	t.Helper()
	select {
	case <-p.Done():
	case <-time.After(patience):
		t.Fatal("the process has not ended")
	}
	if got := p.Wait(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func expectOutput(t *testing.T, got *bytes.Buffer, want string) {
	t.Helper()
	if got.String() != want {
		t.Errorf("got %d bytes, %.40q; want %d, %.40q", got.Len(), got, len(want), want)
	}
}

func TestInputAndOutputPassWhole(t *testing.T) {
	var out bytes.Buffer
	text := strings.Repeat("0123456789", 300_000)
	p, _ := startScript(t, "cat; exit 3", strings.NewReader(text), &out)
	expectExit(t, p, Exit{Code: 3})
	expectOutput(t, &out, text)
}

func TestUnreadInputHoldsNothingUp(t *testing.T) {
	p, _ := startScript(t, "kill -USR1 $$", bytes.NewReader(make([]byte, 4<<20)), nil)
	expectExit(t, p, Exit{Code: -1, Signal: "SIGUSR1"})
}

func TestWhatAChildLeavesBehindIsKilled(t *testing.T) {
	var out bytes.Buffer
	p, life := startScript(t, "sleep 600 & echo done", nil, &out)
	expectExit(t, p, Exit{})
	expectOutput(t, &out, "done\n")
	life.awaitEnd()
}

// slowWriter takes nothing until the linger is over, so the rest of the output is still in the pipe by then.
type slowWriter struct {
	text  bytes.Buffer
	began chan struct{}
}

func (w *slowWriter) Write(p []byte) (int, error) {
	if w.text.Len() == 0 {
		close(w.began)
		<-time.After(linger * 3 / 2)
	}
	return w.text.Write(p)
}

func TestADaemonThatHoldsThePipeCostsNoOutput(t *testing.T) {
	testenv.Program(t, "setsid")
	out := &slowWriter{began: make(chan struct{})}
	stdin, proceed := io.Pipe()
	p, life := startScript(t, `setsid sh -c 'echo $$ >&3; exec sleep 600' & echo first; read _; echo second`, stdin, out)
	daemon, err := strconv.Atoi(life.line())
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Kill(daemon, syscall.SIGKILL) //nolint:errcheck // the test's own process
	<-out.began
	proceed.Close()
	expectExit(t, p, Exit{})
	expectOutput(t, &out.text, "first\nsecond\n")
}

func TestStopLetsTheWholeGroupTidyUp(t *testing.T) {
	var out bytes.Buffer
	p, life := startScript(t, `(trap 'sleep 0.1; echo tidied; exit' TERM; echo ready >&3; while :; do sleep 0.05; done); true`, nil, &out)
	life.line()
	p.Stop(time.Hour)
	expectExit(t, p, Exit{Code: -1, Signal: "SIGTERM", Stopped: true})
	expectOutput(t, &out, "tidied\n")
}

func TestAShellsChildThatHoldsNoStreamGetsItsGraceToo(t *testing.T) {
	p, life := startScript(t, `(trap 'sleep 0.3; echo tidied >&3; exit' USR1; echo ready >&3; while :; do sleep 0.05; done) >/dev/null 2>&1; true`, nil, io.Discard)
	life.line()
	p.StopWith("SIGUSR1", time.Hour)
	expectExit(t, p, Exit{Code: -1, Signal: "SIGUSR1", Stopped: true})
	if life.their.Close(); life.line() != "tidied" {
		t.Error("it has not tidied up")
	}
}

func TestAKillIsReportedThoughTheShellHasEndedInTime(t *testing.T) {
	p, life := startScript(t, `(trap '' TERM; echo ready >&3; sleep 600); true`, nil, io.Discard)
	life.line()
	p.Stop(10 * time.Millisecond)
	if exit := p.Wait(); !exit.Killed {
		t.Errorf("it ended with %+v", exit)
	}
	life.awaitEnd()
}

func TestStopKillsAGroupThatIgnoresIt(t *testing.T) {
	p, life := startScript(t, `trap '' TERM; sleep 600 & echo ready >&3; wait`, nil, io.Discard)
	life.line()
	p.Stop(10 * time.Millisecond)
	expectExit(t, p, Exit{Code: -1, Signal: "SIGKILL", Stopped: true, Killed: true})
	life.awaitEnd()
}

func TestStopAfterTheEndChangesNothing(t *testing.T) {
	p, _ := startScript(t, "true", nil, nil)
	p.Wait()
	p.Stop(0)
	expectExit(t, p, Exit{})
}

const parentVariable = "SUPERVISE_TEST_PARENT"

func TestNothingOutlivesAKilledParent(t *testing.T) {
	if os.Getenv(parentVariable) != "" {
		actAsParent(t)
	}
	t.Parallel()
	testenv.Program(t, "sh")
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentVariable+"=1", "TMPDIR="+t.TempDir())
	life := newLifeline(t, parent)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	folder := life.line()
	if _, err := os.Stat(folder); err != nil {
		t.Error(err)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait() // it was killed

	life.awaitEnd() // the guardian holds it too
	if _, err := os.Stat(folder); err == nil {
		t.Errorf("%s is still there", folder)
	}
}

// actAsParent starts a child with a grandchild, loses its guardian, and then says which folder it has made.
func actAsParent(t *testing.T) {
	ready, stdout := io.Pipe()
	cmd := exec.Command("sh", "-c", `trap '' TERM; sleep 600 & echo; wait`)
	cmd.Stdout = stdout
	p, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = ready.Read(make([]byte, 1))
	_ = guardian.send('-', p.group.ward()) // so that only its successor can kill the grandchild
	guardian.pipe.Close()
	folder, err := NewFolder("test-")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(os.NewFile(3, "lifeline"), folder)
	p.Wait()
}
