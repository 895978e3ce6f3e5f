//go:build unix

package supervise

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// The guardian is a second copy of this program, which reads from a pipe what there is to clean up. However this
// program ends, the kernel closes the pipe, and the guardian then kills and removes what is left.
const guardianName = "segno-guardian"

// ward is a process group, a mark in the environment of one, or a folder, after a letter that says which. A message is +ward or -ward, and a NUL.
type ward string

const wardGroup, wardMark, wardFolder = "g", "m", "f"

func init() {
	if len(os.Args) == 1 && os.Args[0] == guardianName {
		signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
		cleanUp(readWards(os.Stdin))
		os.Exit(0)
	}
}

// batching keeps the guardian from waking twice for every short-lived child.
const batching = 100 * time.Millisecond

func readWards(pipe io.Reader) map[ward]bool {
	wards := map[ward]bool{}
	for messages := bufio.NewReaderSize(pipe, 64<<10); ; {
		message, err := messages.ReadString(0)
		if err != nil {
			return wards
		}
		if w := ward(message[1 : len(message)-1]); message[0] == '+' {
			wards[w] = true
		} else {
			delete(wards, w)
		}
		if messages.Buffered() == 0 {
			time.Sleep(batching)
		}
	}
}

func cleanUp(wards map[ward]bool) {
	var folders, marks []string
	for w := range wards {
		if folder, ok := strings.CutPrefix(string(w), wardFolder); ok {
			folders = append(folders, folder)
		} else if mark, ok := strings.CutPrefix(string(w), wardMark); ok {
			marks = append(marks, mark)
		} else if id, err := strconv.Atoi(strings.TrimPrefix(string(w), wardGroup)); err == nil && id > 1 {
			group(id).signal(syscall.SIGKILL)
		}
	}
	if len(marks) > 0 {
		killMarked(marks)
		time.Sleep(batching) // a process has no environment in the middle of an exec
		killMarked(marks)
	}
	for _, folder := range folders {
		_ = os.RemoveAll(folder) // no one is left to tell
	}
}

// guardianLink is this program's side of the pipe.
type guardianLink struct {
	mu    sync.Mutex
	pipe  *os.File
	wards map[ward]bool
}

var guardian = guardianLink{wards: map[ward]bool{}}

func (g *guardianLink) watch(w ward) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.wards[w] = true
	if g.send('+', w) != nil {
		return g.replace()
	}
	return nil
}

func (g *guardianLink) release(w ward) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.wards, w)
	_ = g.send('-', w) // the next watch replaces a guardian that has gone
}

func (g *guardianLink) send(change rune, w ward) error {
	_, err := fmt.Fprintf(g.pipe, "%c%s\x00", change, w)
	return err
}

// replace starts a guardian where there is none, and tells it all.
func (g *guardianLink) replace() (err error) {
	g.pipe.Close()
	if g.pipe, err = startGuardian(); err != nil {
		return fmt.Errorf("starting the process that cleans up after this one: %v", err) //nolint:errorlint // not to be taken for the child's error
	}
	for w := range g.wards {
		if err := g.send('+', w); err != nil {
			return err
		}
	}
	return nil
}

func startGuardian() (*os.File, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := exec.Cmd{Path: program, Args: []string{guardianName}, Stdin: theirs, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	go cmd.Wait() //nolint:errcheck // only so that it leaves no zombie
	return ours, nil
}

func watchFolder(path string) error { return guardian.watch(ward(wardFolder + path)) }

func releaseFolder(path string) { guardian.release(ward(wardFolder + path)) }
