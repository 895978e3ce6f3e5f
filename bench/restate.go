package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	restate "github.com/restatedev/sdk-go"
	"github.com/restatedev/sdk-go/server"
)

const restateVersion = "1.7.12"

// restateConfig spells out the log server's fsync, though it is the default: a step is acknowledged from that log.
const restateConfig = `
base-dir = %q
disable-telemetry = true
log-filter = "warn"
listen-mode = "tcp"
bind-address = %[2]q
advertised-address = "http://%[2]s"

[admin]
bind-address = %[3]q

[ingress]
bind-address = %[4]q

[log-server]
rocksdb-disable-wal-fsync = false

[worker.invoker]
concurrent-invocations-limit = %[5]d
`

// restateSystem is Restate's server, with the steps in a worker process.
type restateSystem struct {
	client  *http.Client
	ingress string
}

func (s *restateSystem) Start(ctx context.Context, rig *rig) error {
	addresses, err := freeAddresses(4)
	if err != nil {
		return err
	}
	node, admin, ingress, worker := addresses[0], addresses[1], addresses[2], addresses[3]
	config := filepath.Join(rig.Dir, "restate.toml")
	settings := fmt.Appendf(nil, restateConfig, rig.storeDir(), node, admin, ingress, max(2048, rig.InFlight))
	if err := os.WriteFile(config, settings, 0o600); err != nil {
		return err
	}
	if _, err := rig.spawn("worker", nil, rig.Self, "role", "restate-worker", worker); err != nil {
		return err
	}
	if _, err := rig.spawn("server", nil, rig.Program, "--config-file", config, "--default-num-partitions", "4", "--no-logo"); err != nil {
		return err
	}
	s.client, s.ingress = rig.httpClient(), "http://"+ingress
	deployment := struct {
		URI string `json:"uri"`
	}{"http://" + worker}
	return await(ctx, "Restate to take the worker and a run", func(ctx context.Context) error {
		if err := s.post(ctx, "http://"+admin+"/deployments", deployment, &struct{}{}); err != nil {
			return err
		}
		_, err := s.Run(ctx, newPayload(0, 0))
		return err
	})
}

func (s *restateSystem) Run(ctx context.Context, input payload) (output payload, err error) {
	err = s.post(ctx, s.ingress+"/Bench/run", input, &output)
	return output, err
}

func (s *restateSystem) post(ctx context.Context, url string, question, answer any) error {
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return json.Unmarshal(body, answer)
}

// restateWorker serves the workload as a plain service, Restate's cheapest durable form.
type restateWorker struct {
	Address string `arg:""`
}

func (w restateWorker) Run(ctx context.Context) error {
	service := restate.NewService("Bench").Handler("run", restate.NewServiceHandler(restateWorkflow))
	return server.NewRestate().WithLogger(warnings().Handler(), true).Bind(service).Start(ctx, w.Address)
}

func restateWorkflow(ctx restate.Context, p payload) (payload, error) {
	for range stepsInRun {
		next, err := restate.Run(ctx, func(restate.RunContext) (payload, error) { return p.next(), nil })
		if err != nil {
			return p, err
		}
		p = next
	}
	return p, nil
}

// warnings keeps a system from paying for a log line a run.
func warnings() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// installRestate returns the native server, not npm's launcher, whose memory would count against it.
func installRestate(ctx context.Context, c *comparison) (string, error) {
	dir := filepath.Join(c.Dir, "restate-"+restateVersion)
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	program := filepath.Join(dir, "node_modules", "@restatedev", "restate-server-"+platform, "bin", "restate-server")
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	progress("installing Restate %s in %s", restateVersion, dir)
	npm := exec.CommandContext(ctx, "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund",
		"@restatedev/restate-server@"+restateVersion)
	if output, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("install Restate with npm (or leave it out with --systems): %w\n%s", err, output)
	}
	return program, nil
}
