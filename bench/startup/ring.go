//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/startup"
)

const stackName = "bench-ring"

type result struct{ wall, cpu, handOver time.Duration }

// phases has when the first and the last member announced, subscribed, produced and consumed.
type phases struct {
	mu          sync.Mutex
	first, last [4]time.Time
}

func (p *phases) note(phase int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last[phase] = time.Now(); p.first[phase].IsZero() {
		p.first[phase] = p.last[phase]
	}
	return nil
}

func (p *phases) slowestHandOver() (slowest time.Duration, err error) {
	for phase := range len(p.first) - 1 {
		gap := p.first[phase+1].Sub(p.last[phase])
		if gap < 0 {
			return 0, errors.New("a member passed a barrier before all had reached it")
		}
		slowest = max(slowest, gap)
	}
	return slowest, nil
}

// bringUpRing gives each member its own connection, as a process would have.
func bringUpRing(ctx context.Context, c *coordinator, size int) (r result, err error) {
	options := client.Options{URL: c.url, Token: c.token}
	admin, err := client.New(options)
	if err != nil {
		return r, err
	}
	defer admin.Close()
	name := func(i int) string { return fmt.Sprint("member-", i%size) }
	spec := protocol.StackSpec{Members: map[string]protocol.MemberSpec{}}
	for i := range size {
		spec.Members[name(i)] = protocol.MemberSpec{Provides: []string{name(i)}, Needs: []string{name(i + 1)}}
	}
	before, err := c.cpu()
	if err != nil {
		return r, err
	}
	began, seen := time.Now(), &phases{}
	if _, err := admin.DefineStack(ctx, stackName, spec); err != nil {
		return r, err
	}
	living, end := context.WithCancel(ctx)
	defer end()
	ring, living := errgroup.WithContext(living)
	for i := range size {
		ring.Go(func() error {
			server, err := client.New(options)
			if err != nil {
				return err
			}
			defer server.Close()
			_ = seen.note(0)
			return startup.Run(living, startup.Member{
				Coordinator: server, Stack: stackName, Name: name(i), Address: fmt.Sprint(name(i), ":8080"),
				Subscribe: func(context.Context, startup.Providers) error { return seen.note(1) },
				Produce:   func(context.Context) error { return seen.note(2) },
				Consume:   func(context.Context) error { return seen.note(3) },
			})
		})
	}
	stack, err := admin.Stack(living, protocol.StackRequest{Name: stackName, Wait: time.Minute})
	r.wall = time.Since(began)
	after, cpuErr := c.cpu()
	end()
	if err := errors.Join(ring.Wait(), err, cpuErr, admin.DeleteStack(ctx, stackName)); err != nil {
		return r, err
	}
	if stack.Status != protocol.StackRunning {
		return r, fmt.Errorf("the ring is %s: %s", stack.Status, stack.Reason)
	}
	r.cpu = after - before
	r.handOver, err = seen.slowestHandOver()
	return r, err
}
