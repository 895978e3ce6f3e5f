package server

import (
	"context"
	"sync"
)

// chores is the goroutines that must end before the node stops serving.
type chores struct {
	cancels []context.CancelFunc
	running sync.WaitGroup
}

func (c *chores) start(chore func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	c.cancels = append(c.cancels, cancel)
	c.running.Go(func() { chore(ctx) })
}

func (c *chores) stop() {
	for _, cancel := range c.cancels {
		cancel()
	}
	c.running.Wait()
}
