package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// system is an orchestrator that is set up for the workload.
type system interface {
	// Start brings it up on an empty store, and leaves stopping it to the rig.
	Start(ctx context.Context, rig *rig) error
	// Run starts one run and waits for its output. It is called concurrently.
	Run(ctx context.Context, input payload) (payload, error)
}

// contender is a system in one arrangement. Each trial uses it in a new process.
type contender struct {
	name     string
	system   system
	postgres bool
	soaked   bool
	// install returns the path of the server's program, if there is one.
	install func(context.Context, *comparison) (string, error)
}

var contenders = []contender{
	{name: "segno-embedded", system: &segnoEmbedded{}, soaked: true},
	{name: "segno-server", system: &segnoServer{steps: byWorker, nodes: 1}, install: buildSegno},
	{name: "segno-plain-worker", system: &segnoServer{steps: byPlainWorker, nodes: 1}, install: buildSegno},
	{name: "segno-sync-http", system: &segnoServer{steps: byService, nodes: 1}, install: buildSegno},
	{name: "segno-nats", system: &segnoServer{steps: byResponder, nodes: 1}, install: buildSegno},
	{name: "restate", system: &restateSystem{}, install: installRestate},
	{name: "dbos", system: &dbosSystem{}},
	{name: "segno-embedded-postgres", system: &segnoEmbedded{}, postgres: true, soaked: true},
	{name: "segno-server-postgres", system: &segnoServer{steps: byWorker, nodes: 1}, install: buildSegno, postgres: true},
	{name: "segno-cluster-postgres", system: &segnoServer{steps: byWorker, nodes: 3}, install: buildSegno, postgres: true},
	{name: "dbos-postgres", system: &dbosSystem{}, postgres: true},
}

func contenderNames() []string {
	var names []string
	for _, c := range contenders {
		names = append(names, c.name)
	}
	return names
}

func findContender(name string) (contender, error) {
	i := slices.Index(contenderNames(), name)
	if i < 0 {
		return contender{}, fmt.Errorf("there is no system %q: choose from %s", name, strings.Join(contenderNames(), ", "))
	}
	return contenders[i], nil
}
