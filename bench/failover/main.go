// Failover kills one of three nodes under load, and measures how long its runs stand still.
//
//	go run ./failover postgres://me@127.0.0.1/an_empty_database
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

const (
	target   = 10 * time.Second
	inFlight = 96
	stepTime = 50 * time.Millisecond // so that each node has calls and claims under way when it ends
	settling = 3 * time.Second
	flow     = "flow failover\nworker a\nsync b(call = \"POST service/b\")\nworker c(queue = \"a\")\na.next(b).next(c)"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./failover POSTGRES_URL")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(db string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(stepTime) }))
	defer service.Close()
	c, err := startCluster(ctx, db, service.URL)
	defer c.stop()
	if err != nil {
		return err
	}
	server, err := client.New(client.Options{URL: strings.Join(c.addresses, ","), Token: c.token})
	if err != nil {
		return err
	}
	if _, err := server.Deploy(ctx, protocol.DeployRequest{Source: flow}); err != nil {
		return err
	}
	l := startLoad(ctx, server)
	var missed error
	for round, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGTERM, syscall.SIGTERM} {
		time.Sleep(settling)
		node := round % len(c.nodes)
		began := time.Now()
		c.end(node, signal)
		if err := l.awaitStartedBefore(ctx, began); err != nil {
			return err
		}
		took := time.Since(began)
		fmt.Printf("node %d %-10s  all %d runs in flight had finished after %.1f s\n", node+1, signal, inFlight, took.Seconds())
		if took > target {
			missed = fmt.Errorf("missed the target of %v", target)
		}
		if err := c.start(ctx, node); err != nil {
			return err
		}
	}
	return missed
}

type cluster struct {
	folder, token string
	args          []string
	addresses     []string
	nodes         [3]*exec.Cmd
}

func startCluster(ctx context.Context, db, service string) (c *cluster, err error) {
	c = &cluster{token: rand.Text(), args: []string{"serve", "--db", db, "--service", "service=" + service}}
	if c.folder, err = os.MkdirTemp("", "segno-failover"); err != nil {
		return c, err
	}
	if output, err := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", c.folder, "./cmd/segno").CombinedOutput(); err != nil {
		return c, fmt.Errorf("build segno (run this command in the bench folder): %w\n%s", err, output)
	}
	for node := range c.nodes {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return c, err
		}
		c.addresses = append(c.addresses, free.Addr().String())
		if err := errors.Join(free.Close(), c.start(ctx, node)); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (c *cluster) start(ctx context.Context, node int) error {
	command := exec.Command(filepath.Join(c.folder, "segno"), append(c.args, "--listen", c.addresses[node])...)
	command.Env = append(os.Environ(), "SEGNO_TOKEN="+c.token)
	if err := command.Start(); err != nil {
		return err
	}
	c.nodes[node] = command
	for deadline := time.Now().Add(time.Minute); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", c.addresses[node]); err == nil {
			return conn.Close()
		}
	}
	return fmt.Errorf("node %d did not start: try %v", node+1, command.Args[:2])
}

func (c *cluster) end(node int, signal syscall.Signal) {
	if command := c.nodes[node]; command != nil {
		_ = command.Process.Signal(signal)
		_ = command.Wait()
	}
	c.nodes[node] = nil
}

func (c *cluster) stop() {
	for node := range c.nodes {
		c.end(node, syscall.SIGKILL)
	}
	_ = os.RemoveAll(c.folder)
}

// load keeps runs in flight. Their keys spread them over all nodes.
type load struct {
	lock    sync.Mutex
	started [inFlight]time.Time // of the run that each loop is waiting for
	err     error
}

func startLoad(ctx context.Context, server *client.Client) *load {
	w := worker.New(server, worker.Options{Concurrency: inFlight, Log: slog.New(slog.DiscardHandler)})
	worker.Handle(w, "a", func(context.Context, worker.Task[protocol.JSON]) (bool, error) {
		time.Sleep(stepTime)
		return true, nil
	})
	go w.Run(ctx) //nolint:errcheck // if it fails, the runs never finish
	l := &load{}
	for i := range inFlight {
		go func() {
			for ctx.Err() == nil {
				l.lock.Lock()
				l.started[i] = time.Now()
				l.lock.Unlock()
				l.oneRun(ctx, server)
			}
		}()
	}
	return l
}

func (l *load) oneRun(ctx context.Context, server *client.Client) {
	req := protocol.StartRequest{Flow: "failover", Key: rand.Text(), Wait: time.Minute}
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		run, err := server.Start(ctx, req)
		if err == nil && run.Status == protocol.Completed {
			return
		}
		if err == nil && run.Status.Ended() || err != nil && !protocol.Temporary(err) {
			l.lock.Lock()
			l.err = fmt.Errorf("a run did not complete: %v, %w", run, err)
			l.lock.Unlock()
			return
		}
	}
}

func (l *load) awaitStartedBefore(ctx context.Context, moment time.Time) error {
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		l.lock.Lock()
		waiting, err := slices.ContainsFunc(l.started[:], moment.After), l.err
		l.lock.Unlock()
		if !waiting || err != nil {
			return err
		}
	}
	return ctx.Err()
}
