//go:build unix

package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/protocol"
)

// work times one worker, from its start until it has emptied a full queue on a new server.
func work(dir string, concurrency int) (used usage, err error) {
	token := rand.Text()
	env := append(os.Environ(), "SEGNO_TOKEN="+token)
	server, url, err := serve(dir, env)
	if err != nil {
		return used, err
	}
	defer func() { used.serverCPU = stop(server) }()
	c, err := client.New(client.Options{URL: url, Token: token})
	if err != nil {
		return used, err
	}
	defer c.Close()
	started, err := fillQueue(c)
	if err != nil {
		return used, err
	}
	worker := exec.Command(*segno, "work", "pool", "--url", url, "--concurrency", strconv.Itoa(concurrency), "--", "cat")
	worker.Env = env
	began := time.Now()
	if err := worker.Start(); err != nil {
		return used, err
	}
	err = awaitAll(c, started)
	return usage{wall: time.Since(began), cpu: stop(worker)}, err
}

func serve(dir string, env []string) (server *exec.Cmd, url string, err error) {
	server = exec.Command(*segno, "serve", "--db", filepath.Join(dir, rand.Text()+".db"), "--listen", "127.0.0.1:0")
	server.Env = env
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, "", err
	}
	var said string
	for lines := bufio.NewScanner(log); lines.Scan(); said = lines.Text() {
		if _, url, ok := strings.Cut(lines.Text(), "msg=listening url="); ok {
			go io.Copy(io.Discard, log) //nolint:errcheck // only so that the server never blocks
			return server, url, nil
		}
	}
	return nil, "", errors.Join(fmt.Errorf("the server did not start: %s", said), server.Wait())
}

// stop returns the CPU time of a process and its children.
func stop(process *exec.Cmd) time.Duration {
	_ = process.Process.Signal(syscall.SIGTERM) // a failure shows as runs that don't complete
	_ = process.Wait()
	return process.ProcessState.UserTime() + process.ProcessState.SystemTime()
}

func fillQueue(c *client.Client) (started []protocol.RunID, err error) {
	flow, names := "flow pool\n", []string{}
	for i := range tasksInARun {
		names = append(names, fmt.Sprint("t", i))
		flow += fmt.Sprintf("worker t%d(queue = pool, input = `input`)\n", i)
	}
	ctx := context.Background()
	if _, err := c.Deploy(ctx, protocol.DeployRequest{Source: flow + "parallel(" + strings.Join(names, ", ") + ")"}); err != nil {
		return nil, err
	}
	for range *runs {
		run, err := c.Start(ctx, protocol.StartRequest{Flow: "pool", Input: protocol.JSON(payload)})
		if err != nil {
			return nil, err
		}
		started = append(started, run.ID)
	}
	return started, nil
}

func awaitAll(c *client.Client, started []protocol.RunID) error {
	for _, id := range started {
		run, err := c.Run(context.Background(), id, time.Minute)
		if err != nil {
			return err
		}
		for name, task := range run.Tasks {
			if string(task.Output) != payload {
				return fmt.Errorf("%s of run %s is %s, with the output %s", name, id, task.Status, task.Output)
			}
		}
	}
	return nil
}
