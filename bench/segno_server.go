package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/client"
)

// segnoServer is one or more processes of `segno serve`, with the steps in another process.
type segnoServer struct {
	steps   steps
	nodes   int
	clients []*client.Client
}

func (s *segnoServer) Start(ctx context.Context, rig *rig) error {
	addresses, err := freeAddresses(s.nodes + 1)
	if err != nil {
		return err
	}
	var flags, urls []string
	if s.steps.before != nil {
		if flags, err = s.steps.before(ctx, rig, addresses[s.nodes]); err != nil {
			return err
		}
	}
	token := rand.Text()
	env := []string{"SEGNO_TOKEN=" + token}
	for i, address := range addresses[:s.nodes] {
		args := append([]string{"serve", "--db", rig.segnoDatabase(), "--listen", address}, flags...)
		if err := rig.spawnProfiled(fmt.Sprintf("server%d", i+1), env, rig.Program, args...); err != nil {
			return err
		}
		c, err := client.New(client.Options{URL: "http://" + address, Token: token})
		if err != nil {
			return err
		}
		s.clients, urls = append(s.clients, c), append(urls, "http://"+address)
	}
	for _, c := range s.clients {
		err := await(ctx, "Segno to take the flow", func(ctx context.Context) error {
			_, err := c.Deploy(ctx, s.steps.flow())
			return err
		})
		if err != nil {
			return err
		}
		rig.onStop(c.Close)
	}
	if s.steps.after == nil {
		return nil
	}
	return s.steps.after(rig, env, urls)
}

// Run takes the nodes in turn, as a load balancer would.
func (s *segnoServer) Run(ctx context.Context, input payload) (payload, error) {
	return segnoRun(ctx, s.clients[int(input.Run)%s.nodes], input)
}

var byWorker = steps{task: workerTask, after: func(rig *rig, env, urls []string) error {
	return rig.spawnProfiled("worker", env, rig.Self, append([]string{"role", "segno-worker", strconv.Itoa(rig.InFlight)}, urls...)...)
}}

// segnoWorker is one process with a worker for each node.
type segnoWorker struct {
	Concurrency int      `arg:""`
	URLs        []string `arg:"" name:"url"`
}

func (w segnoWorker) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, url := range w.URLs {
		group.Go(func() error {
			c, err := client.New(client.Options{URL: url})
			if err != nil {
				return err
			}
			defer c.Close()
			return segnoWork(ctx, c, w.Concurrency)
		})
	}
	return group.Wait()
}

// buildSegno builds the real command from the checkout that this module is part of.
func buildSegno(ctx context.Context, c *comparison) (string, error) {
	root, err := filepath.Abs("..")
	if err != nil {
		return "", err
	}
	program := filepath.Join(c.scratch, "segno")
	args := []string{"build", "-C", root, "-o", program}
	if c.Profiles != "" {
		overlay := filepath.Join(c.scratch, "overlay.json")
		if err := writeProfilerOverlay(overlay, root); err != nil {
			return "", err
		}
		args = append(args, "-overlay", overlay)
	}
	if output, err := exec.CommandContext(ctx, "go", append(args, "./cmd/segno")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build segno (run this command in the bench folder): %w\n%s", err, output)
	}
	return program, nil
}

// writeProfilerOverlay makes the build see profiler.go as a file of the command.
func writeProfilerOverlay(path, root string) error {
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{
		filepath.Join(root, "cmd", "segno", "bench_profiler.go"): filepath.Join(root, "bench", "profiler.go"),
	}})
	if err != nil {
		return err
	}
	return os.WriteFile(path, overlay, 0o600)
}
