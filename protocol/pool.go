package protocol

import (
	"context"
	"strings"
	"time"
)

// Autoscaler tells of the worker pools that the server sizes. An embedded engine and a client both implement it.
type Autoscaler interface {
	// Pools lists the pools, by name.
	Pools(ctx context.Context) ([]Pool, error)
	// Pool returns a pool with its recent past: the last hour if that is 0, and at most [MaxPoolPast].
	Pool(ctx context.Context, name string, past time.Duration) (*PoolHistory, error)
}

// MaxPoolPast is how long a pool's decisions are kept.
const MaxPoolPast = 7 * 24 * time.Hour

// Pool is a pool of workers, as its manager last saw it.
type Pool struct {
	Name     string `json:"name"`
	Queue    string `json:"queue"`
	Provider string `json:"provider" enum:"process,kubernetes,hook,none"`
	DryRun   bool   `json:"dryRun" doc:"Decisions are recorded and not carried out."`
	Min      int    `json:"min"`
	Max      int    `json:"max"`

	Wanted   int    `json:"wanted" doc:"How many workers should be ready or booting."`
	Reason   string `json:"reason"`
	Ready    int    `json:"ready"`
	Booting  int    `json:"booting"`
	Draining int    `json:"draining"`

	Backlog  int      `json:"backlog"`
	Running  int      `json:"running"`
	Load     float64  `json:"load" doc:"The slots that the latest arrivals keep busy."`
	Forecast float64  `json:"forecast" doc:"The most that are expected to be busy before a new worker could be ready."`
	TaskTime Duration `json:"taskTime"`
	BootTime Duration `json:"bootTime"`

	Updated  time.Time `json:"updated"`
	Measured bool      `json:"measured" doc:"False if the figures are missing or out of date."`
	Problems []string  `json:"problems"`
}

// PoolHistory is a pool with its recent past, oldest first.
type PoolHistory struct {
	Pool
	Decisions []PoolDecision `json:"decisions"`
	Samples   []PoolSample   `json:"samples"`
}

// PoolDecision is a change of the workers that a pool should have, or a failure that delays one.
type PoolDecision struct {
	At     time.Time `json:"at"`
	From   int       `json:"from" doc:"The workers that were ready or booting."`
	To     int       `json:"to"`
	Reason string    `json:"reason"`
	DryRun bool      `json:"dryRun,omitzero"`
}

// PoolSample is a pool at one moment.
type PoolSample struct {
	At       time.Time `json:"at"`
	Wanted   int       `json:"wanted"`
	Ready    int       `json:"ready"`
	Slots    int       `json:"slots" doc:"Of one worker."`
	Backlog  int       `json:"backlog"`
	Load     float64   `json:"load"`
	Forecast float64   `json:"forecast"`
}

// Fleet is the processes, pods or machines of one pool. Its methods are called one at a time.
type Fleet interface {
	// Instances lists those that exist or are ordered, and that are not being removed.
	Instances(ctx context.Context) ([]Instance, error)
	// Grow orders more.
	Grow(ctx context.Context, count int) error
	// Remove ends instances, whose workers have been drained. An empty id cancels an order.
	Remove(ctx context.Context, ids []string) error
}

// Instance is one member of a [Fleet].
type Instance struct {
	ID      string // as [InstanceOf] gives it for its workers; empty for an order that has none yet
	Up      bool   // as far as the fleet can tell
	Pinned  bool   // it can't be removed at present
	Ended   bool   // and is listed one last time, for its Problem
	Problem string // why it fails
}

// Kubernetes finds the fleets that are Deployments; see the package adapter/kubernetes.
type Kubernetes interface {
	// Deployment takes an empty namespace for the default one.
	Deployment(namespace, name string) (Fleet, error)
}

// InstanceVariable names the environment variable that takes the host's place in a worker's default name.
const InstanceVariable = "SEGNO_INSTANCE"

// InstanceOf returns the instance on which a worker runs, by its name. That is INSTANCE#ANYTHING, or has the default
// form INSTANCE-PID-RANDOM, or else is the instance's own. The server may have put TOKEN/ before it.
func InstanceOf(worker string) string {
	worker, _, marked := strings.Cut(worker, "#")
	if worker = worker[strings.LastIndexByte(worker, '/')+1:]; marked {
		return worker
	}
	const randomPart = len("-ABC234")
	if end := len(worker) - randomPart; end > 0 && worker[end] == '-' && strings.Trim(worker[end+1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == "" {
		if rest := strings.TrimRight(worker[:end], "0123456789"); len(rest) < end && strings.HasSuffix(rest, "-") {
			return rest[:len(rest)-1]
		}
	}
	return worker
}
