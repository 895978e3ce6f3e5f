package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const patience = time.Minute // for a process to come up or to stop

// rig holds what a system has started in one trial.
type rig struct {
	trial
	abort     context.CancelCauseFunc
	stops     []func() error
	processes []*exec.Cmd
}

// newRig returns a context that ends if one of the rig's processes does.
func newRig(ctx context.Context, t trial) (context.Context, *rig) {
	ctx, abort := context.WithCancelCause(ctx)
	return ctx, &rig{trial: t, abort: abort}
}

// storeDir is the part of a trial's folder that counts as its use of the disk.
func (t trial) storeDir() string { return filepath.Join(t.Dir, "store") }

func (r *rig) onStop(stop func() error) { r.stops = append(r.stops, stop) }

func (r *rig) stop() error {
	var errs []error
	for _, stop := range slices.Backward(r.stops) {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}

// command makes a process that is asked to stop before it is killed. It doesn't
// inherit the systems' own settings, which could switch off fsync or point elsewhere.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		prefix, _, _ := strings.Cut(setting, "_")
		return slices.Contains([]string{"RESTATE", "DBOS", "SEGNO", "OTEL"}, prefix)
	})
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = patience
	return cmd
}

// spawn runs a process until the rig stops.
func (r *rig) spawn(name string, env []string, program string, args ...string) (*os.Process, error) {
	log, err := os.Create(filepath.Join(r.Dir, name+".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ctx, terminate := context.WithCancel(context.Background())
	cmd := command(ctx, program, args...)
	cmd.Env = append(cmd.Env, env...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, log, log
	if err := cmd.Start(); err != nil {
		terminate()
		return nil, fmt.Errorf("start the %s: %w", name, err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // the state below says more
		if ctx.Err() == nil {
			r.abort(fmt.Errorf("the %s ended early: %s", name, cmd.ProcessState))
		}
	}()
	r.processes = append(r.processes, cmd)
	r.onStop(func() error {
		terminate()
		<-ended
		return nil
	})
	return cmd.Process, nil
}

// logs gives the end of each process's output, to explain a failure.
func (r *rig) logs() error {
	paths, err := filepath.Glob(filepath.Join(r.Dir, "*.log"))
	for _, path := range paths {
		if text, _ := os.ReadFile(path); len(text) > 0 {
			err = errors.Join(err, fmt.Errorf("%s ends with:\n%s", filepath.Base(path), text[max(0, len(text)-2000):]))
		}
	}
	return err
}

// peakMemory adds up the peaks of the stopped processes. An embedded system has none, and lives in this one.
func (r *rig) peakMemory() (int64, error) {
	var usage syscall.Rusage
	if len(r.processes) == 0 {
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			return 0, err
		}
	}
	for _, cmd := range r.processes {
		usage.Maxrss += cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	}
	if runtime.GOOS == "darwin" {
		return usage.Maxrss, nil
	}
	return usage.Maxrss << 10, nil
}

// freeAddresses holds all the ports until it has found them, so that they differ.
func freeAddresses(count int) ([]string, error) {
	var addresses []string
	var listeners []net.Listener
	defer func() {
		for _, listener := range listeners {
			listener.Close()
		}
	}()
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		listeners, addresses = append(listeners, listener), append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// httpClient keeps a connection for each run in flight.
func (r *rig) httpClient() *http.Client {
	transport := &http.Transport{MaxIdleConnsPerHost: r.InFlight + 1, DisableCompression: true}
	r.onStop(func() error {
		transport.CloseIdleConnections()
		return nil
	})
	return &http.Client{Transport: transport}
}

// await repeats try until it succeeds.
func await(ctx context.Context, what string, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w", what, err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
