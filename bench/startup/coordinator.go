//go:build unix

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/segno-flow/segno"
)

// coordinator is a server in a process of its own, so that its CPU time is apart from the members'. It prints its
// URL and token, then its CPU time for each line that it reads, and ends with its input.
type coordinator struct {
	url, token string
	cmd        *exec.Cmd
	asks       io.WriteCloser
	answers    *bufio.Reader
}

func startCoordinator() (_ *coordinator, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &coordinator{cmd: exec.Command(self, append([]string{"-serve"}, os.Args[1:]...)...)}
	c.cmd.Stderr = os.Stderr
	if c.asks, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := c.cmd.StdoutPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	c.answers = bufio.NewReader(answers)
	_, err = fmt.Fscanln(c.answers, &c.url, &c.token)
	return c, err
}

func (c *coordinator) cpu() (used time.Duration, err error) {
	if _, err = fmt.Fprintln(c.asks); err == nil {
		_, err = fmt.Fscanln(c.answers, &used)
	}
	return used, err
}

func (c *coordinator) stop() error { return errors.Join(c.asks.Close(), c.cmd.Wait()) }

func serve(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "segno-startup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	engine, err := segno.Open(ctx, cmp.Or(*db, filepath.Join(dir, "segno.db")), segno.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer engine.Close()
	url, err := engine.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Println(url, engine.Token())
	for asks := bufio.NewScanner(os.Stdin); asks.Scan(); {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			return err
		}
		fmt.Println(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return nil
}
