package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

// server is a process of segno serve that can be started again on the same store and address.
type server struct {
	*client.Client
	folder, db, address, token string

	process *exec.Cmd
	peak    int64 // resident bytes, of the processes that have ended
}

func newServer(ctx context.Context, db string) (s *server, err error) {
	s = &server{token: rand.Text()}
	if s.address, err = testenv.FreeAddress(); err != nil {
		return nil, err
	}
	if s.Client, err = client.New(client.Options{URL: "http://" + s.address, Token: s.token}); err != nil {
		return nil, err
	}
	if s.folder, err = os.MkdirTemp("", "segno-longlived"); err != nil {
		return nil, err
	}
	s.db = cmp.Or(db, filepath.Join(s.folder, "segno.db"))
	build := exec.CommandContext(ctx, "go", "build", "-o", s.folder, "./cmd/segno")
	build.Dir, build.Stderr = "..", os.Stderr
	if err = build.Run(); err != nil {
		err = fmt.Errorf("building segno, which needs this command to run in the bench folder: %w", err)
	} else {
		err = s.start(ctx)
	}
	if err != nil {
		s.close()
	}
	return s, err
}

// start returns when the server has committed a run.
func (s *server) start(ctx context.Context) error {
	process := exec.Command(filepath.Join(s.folder, "segno"), "serve", "--db", s.db, "--listen", s.address)
	process.Dir, process.Env = s.folder, append(os.Environ(), "SEGNO_TOKEN="+s.token)
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	for began := time.Now(); ; pause.For(ctx, 10*time.Millisecond) {
		err := s.probe(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || time.Since(began) > time.Minute {
			return fmt.Errorf("the server on %s did not get ready: %w", s.address, err)
		}
	}
}

func (s *server) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond) // or the client's own pauses between tries would count
	defer cancel()
	_, err := s.Deploy(ctx, protocol.DeployRequest{Source: "flow probe skip"})
	if err == nil {
		_, err = s.Start(ctx, protocol.StartRequest{Flow: "probe"})
	}
	return err
}

func (s *server) stop() {
	if s.process == nil {
		return
	}
	_ = s.process.Process.Signal(syscall.SIGTERM) // it may have ended already
	_ = s.process.Wait()
	resident := s.process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		resident <<= 10
	}
	s.process, s.peak = nil, max(s.peak, resident)
}

// restart returns how long the new process took to get ready.
func (s *server) restart(ctx context.Context) (time.Duration, error) {
	s.stop()
	began := time.Now()
	err := s.start(ctx)
	return time.Since(began), err
}

func (s *server) close() {
	s.stop()
	s.Close()
	_ = os.RemoveAll(s.folder)
}
