package main

import (
	"context"
	"crypto/rand"

	"github.com/segno-flow/segno"
)

// segnoEmbedded is the engine and a worker inside this process.
type segnoEmbedded struct {
	engine *segno.Engine
}

func (s *segnoEmbedded) Start(ctx context.Context, rig *rig) (err error) {
	if err := rig.profileSelf(); err != nil {
		return err
	}
	if s.engine, err = segno.Open(ctx, rig.segnoDatabase(), segno.Options{Token: rand.Text(), Log: warnings()}); err != nil {
		return err
	}
	rig.onStop(s.engine.Close)
	working, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- segnoWork(working, s.engine, rig.InFlight) }()
	rig.onStop(func() error {
		stop()
		return <-stopped
	})
	_, err = s.engine.Deploy(ctx, byWorker.flow())
	return err
}

func (s *segnoEmbedded) Run(ctx context.Context, input payload) (payload, error) {
	return segnoRun(ctx, s.engine, input)
}
