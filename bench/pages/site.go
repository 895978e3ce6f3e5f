package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/bench/internal/population"
	"github.com/segno-flow/segno/protocol"
)

const eventsInStep = 3 // opened, claimed and done

// site is a store of whose runs a tenth wait in one queue, and three have long histories.
type site struct {
	*population.Population
	named map[string]protocol.RunID // by flow
}

func newSite(ctx context.Context, runs, events int) (*site, error) {
	p, err := population.New(ctx, *postgres, runs-runs/10)
	if err != nil {
		return nil, err
	}
	s := &site{p, map[string]protocol.RunID{}}
	if err := s.fill(ctx, runs/10, events/eventsInStep); err != nil {
		p.Close()
		return nil, err
	}
	return s, nil
}

func (s *site) fill(ctx context.Context, queued, steps int) error {
	round := fmt.Sprintf("(queue = \"busy\", until = `false`, max = %d)", steps/2)
	list := "[" + strings.Repeat("0,", steps+7) + "0]"
	for _, long := range []struct {
		flow, source, input string
		steps               int
	}{
		{"queued", "worker neglected\nneglected", "null", 0},
		{"rounds", "worker first" + round + "\nworker second" + round + "\nfirst.onFailure(skip).next(second).onFailure(skip)", "null", steps / 2 * 2},
		{"items", "worker ship(queue = \"busy\", each = `input`)\nship", list, steps + 8},
		{"openItems", "worker ship(queue = \"busy\", each = `input`)\nship", list, steps},
	} {
		if _, err := s.Engine.Deploy(ctx, protocol.DeployRequest{Source: "flow " + long.flow + "\n" + long.source}); err != nil {
			return err
		}
		run, err := s.Engine.Start(ctx, protocol.StartRequest{Flow: long.flow, Input: protocol.JSON(long.input)})
		if err == nil {
			s.named[long.flow], err = run.ID, s.work(ctx, long.steps)
		}
		if err != nil {
			return err
		}
	}
	var starts errgroup.Group
	starts.SetLimit(1024)
	for range queued {
		starts.Go(func() error {
			_, err := s.Engine.Start(ctx, protocol.StartRequest{Flow: "queued"})
			return err
		})
	}
	return starts.Wait()
}

// work does so many steps.
func (s *site) work(ctx context.Context, steps int) error {
	for req := (protocol.WorkRequest{Worker: "bench", Queues: []string{"busy"}}); steps > 0 || len(req.Results) > 0; {
		req.Max = min(steps, 256)
		answer, err := s.Engine.Work(ctx, req)
		if err != nil {
			return err
		}
		if len(answer.Tasks) == 0 && steps > 0 {
			return errors.New("a long run has fewer steps than it should")
		}
		steps, req.Results = steps-len(answer.Tasks), nil
		for _, task := range answer.Tasks {
			req.Results = append(req.Results, protocol.Result{Token: task.Token, Output: protocol.JSON(`{"parcel":"JD014600006281230704"}`)})
		}
	}
	return nil
}
