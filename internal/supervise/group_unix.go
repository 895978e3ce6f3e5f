//go:build unix

package supervise

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// group is the id of a process group.
type group int

// startGroup gives the child a session, not just a group: one that asks the terminal for a password then fails,
// where it would be suspended for ever.
func startGroup(cmd *exec.Cmd) (group, error) {
	// A child may start others before its id is known here, so until then the guardian knows them by a mark.
	mark := "SEGNO_GUARDED=" + rand.Text()
	cmd.Env = append(cmd.Environ(), mark)
	defer guardian.release(ward(wardMark + mark))
	if err := guardian.watch(ward(wardMark + mark)); err != nil {
		return 0, err
	}
	cmd.SysProcAttr = childAttributes()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	g := group(cmd.Process.Pid)
	if err := guardian.watch(g.ward()); err != nil {
		g.end()
		_ = cmd.Wait() // it was killed
		return 0, err
	}
	return g, nil
}

func (g group) ward() ward { return ward(wardGroup + strconv.Itoa(int(g))) }

func (g group) signal(signal syscall.Signal) (reached bool) {
	return syscall.Kill(-int(g), signal) == nil
}

func (g group) interrupt(signal Signal) { g.signal(unix.SignalNum(string(signal))) }

func (g group) alive() bool { return g.signal(0) && !g.onlyZombies() }

func (g group) end() {
	if g.signal(syscall.SIGKILL) && os.Getpid() == 1 {
		go g.reap()
	}
	guardian.release(g.ward())
}

// reap is the duty of a container's first process, which inherits all orphans.
func (g group) reap() {
	for {
		if _, err := syscall.Wait4(-int(g), nil, 0, nil); err != nil && err != syscall.EINTR {
			return
		}
	}
}

func signalName(state *os.ProcessState) string {
	status := state.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		return ""
	}
	if name := unix.SignalName(status.Signal()); name != "" {
		return name
	}
	return "SIG" + strconv.Itoa(int(status.Signal()))
}

const largestPipe = 1 << 20

// unread returns what is in a pipe, without waiting for more.
func unread(pipe *os.File) []byte {
	buffer, n := make([]byte, largestPipe), 0
	if raw, err := pipe.SyscallConn(); err == nil && pipe.SetReadDeadline(time.Time{}) == nil {
		_ = raw.Read(func(fd uintptr) bool {
			n, _ = syscall.Read(int(fd), buffer) // fails if the pipe is empty
			return true
		})
	}
	return buffer[:max(n, 0)]
}
