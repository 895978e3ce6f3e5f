// Package population fills a temporary store with many runs.
package population

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/protocol"
)

// The flows.
const (
	CommonFlow = "order"
	RareFlow   = "refund"
	// rare is how many runs have each rare trait in a store of any size, so that a search has as much to return in both.
	rare = 400
)

// Population is a store with runs, and the time at which each quarter of them began.
type Population struct {
	Engine   *segno.Engine
	Quarters [4]time.Time
	remove   func()
}

func (p *Population) fill(ctx context.Context, runs int) error {
	for _, name := range []string{CommonFlow, RareFlow} {
		source := "flow " + name + "\ncustomer approve\nskip.decisionBranch(on = `input`, WAIT = approve, else = skip)"
		if _, err := p.Engine.Deploy(ctx, protocol.DeployRequest{Source: source}); err != nil {
			return err
		}
	}
	for quarter := range p.Quarters {
		p.Quarters[quarter] = time.Now()
		starts, ctx := errgroup.WithContext(ctx)
		starts.SetLimit(1024)
		for i := quarter * runs / 4; i < (quarter+1)*runs/4; i++ {
			starts.Go(func() error { return p.start(ctx, i, max(runs/rare, 4)) })
		}
		if err := starts.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// start makes the run with a number. Half of all runs are gold, and half in the north; a third are running. The first
// three of each stretch have a rare trait each, and never two, which is the worst case for an index on one of them.
func (p *Population) start(ctx context.Context, number, stretch int) error {
	place, mix := number%stretch, number/stretch+number%stretch
	req := protocol.StartRequest{Flow: CommonFlow, Labels: protocol.Labels{
		"tier": []string{"gold", "plain"}[mix%2], "region": []string{"north", "south"}[mix/2%2],
	}}
	if number < 100 || number%10 == 0 {
		req.Key = fmt.Sprint("order-", number)
	}
	if mix%3 == 0 || place == 2 {
		req.Input = protocol.JSON(`"WAIT"`)
	}
	switch place {
	case 0:
		req.Flow = RareFlow
	case 1:
		req.Labels["audit"] = "yes"
	}
	run, err := p.Engine.Start(ctx, req)
	if err == nil && place == 2 {
		_, err = p.Engine.Cancel(ctx, run.ID)
	}
	return err
}
