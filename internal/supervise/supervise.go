// Package supervise runs child processes so that none outlives its use. Each child leads a group of its own, out of
// reach of the terminal's Ctrl-C. The whole group ends when the child does, and when this program does, even by kill -9.
//
// On Unix, a process that leaves its group, as a daemon does, is no longer supervised.
package supervise

import (
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// linger is how long what a child has left behind may go on writing to the child's output.
const linger = time.Second

// longestLook is how long the end of a group may go unnoticed. No system call waits for one.
const longestLook = 100 * time.Millisecond

// Exit says how a child ended.
type Exit struct {
	Code    int    // -1 if a signal ended it
	Signal  string // such as SIGKILL, or empty
	Stopped bool   // Stop reached it while it ran, so its code and output may be those of unfinished work
	Killed  bool   // it, or something that it started, outlasted the grace period
	Err     error  // a failure to wait for it, or to pass on its output
}

// Process is a child, with all that it starts.
type Process struct {
	cmd     *exec.Cmd
	group   group
	streams streams
	killed  chan struct{}
	done    chan struct{}

	mu     sync.Mutex
	exit   Exit
	exited bool
}

// Start starts cmd, which then belongs to the Process. Its Stdout and Stderr may be written at the same time.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, killed: make(chan struct{}), done: make(chan struct{})}
	started := make(chan error, 1)
	go p.run(started)
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) run(started chan<- error) {
	// Linux kills the child when the thread that started it ends, so no other goroutine may end this one.
	runtime.LockOSThread()
	err := p.start()
	started <- err
	if err == nil {
		err = p.cmd.Wait()
		defer p.finish(err)
	}
	runtime.UnlockOSThread()
}

func (p *Process) start() (err error) {
	if err = p.streams.connect(p.cmd); err == nil {
		p.group, err = startGroup(p.cmd)
	}
	p.streams.closeChildEnds()
	if err != nil {
		_ = p.streams.close() // nothing was written
	}
	return err
}

func (p *Process) finish(waitErr error) {
	p.mu.Lock()
	p.exited = true
	stopped := p.exit.Stopped
	p.mu.Unlock()

	var lingered <-chan time.Time // the children of a stopped shell get the rest of its grace instead
	if !stopped {
		lingered = time.After(linger)
	}
	select {
	case <-p.streams.ended():
	case <-p.killed:
	case <-lingered:
	}
	if stopped {
		p.exit.Killed = !p.awaitGroup()
	}
	p.group.end()
	p.exit.Code, p.exit.Err = p.cmd.ProcessState.ExitCode(), p.streams.close()
	if p.cmd.ProcessState == nil {
		p.exit.Err = waitErr
	} else {
		p.exit.Signal = signalName(p.cmd.ProcessState)
	}
	close(p.done)
}

// awaitGroup gives the rest of the grace period to those who hold no stream, such as a shell's child that writes to a
// file. It reports whether all have ended in time.
func (p *Process) awaitGroup() bool {
	for delay := time.Millisecond; ; delay = min(2*delay, longestLook) {
		select {
		case <-p.killed:
			return false
		default:
		}
		if !p.group.alive() {
			return true
		}
		select {
		case <-p.killed:
		case <-time.After(delay):
		}
	}
}

// Pid returns the child's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Stop asks the group to end, with SIGTERM or Ctrl-Break, and kills it after the grace period. It doesn't wait.
// Only the first call counts, and none once the child has ended.
func (p *Process) Stop(grace time.Duration) { p.StopWith(Terminate, grace) }

// StopWith is [Process.Stop] with another signal.
func (p *Process) StopWith(signal Signal, grace time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.exited || p.exit.Stopped {
		return
	}
	p.exit.Stopped = true
	p.group.interrupt(signal)
	go func() {
		select {
		case <-p.done:
		case <-time.After(grace):
			p.kill()
		}
	}()
}

// kill leaves the rest of the group to finish, which alone may end it.
func (p *Process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	close(p.killed)
}

// Done is closed once the group has ended and all of its output has been passed on.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits until [Process.Done] is closed.
func (p *Process) Wait() Exit {
	<-p.done
	return p.exit
}
