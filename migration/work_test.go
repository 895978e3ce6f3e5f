package migration_test

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/examples/migration/firm"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/migration/target"
	"github.com/segno-flow/segno/migration/target/jsonl"
	"github.com/segno-flow/segno/protocol"
)

// withoutQueue keeps a worker from one of the flow's queues.
type withoutQueue struct {
	protocol.Service
	task string
}

func (s withoutQueue) Work(ctx context.Context, req protocol.WorkRequest) (*protocol.WorkResponse, error) {
	req.Queues = slices.DeleteFunc(slices.Clone(req.Queues), func(queue string) bool { return strings.HasSuffix(queue, s.task) })
	return s.Service.Work(ctx, req)
}

func TestOtherWorkersMigrateSegmentsWithoutTheFiles(t *testing.T) {
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		s := firmSite(t, dirtyFirm)
		node, err := segno.Open(t.Context(), s.options.Work, segno.Options{Log: s.options.Log, Token: strings.Repeat("t", 32)})
		testenv.Check(t, err)
		defer node.Close()
		var workers sync.WaitGroup
		for range 2 {
			other := firmSite(t, firm.Firm{Persons: 8})
			other.options = s.options
			testenv.Check(t, os.Remove(other.path("persons.dat")))
			m := other.load()
			workers.Go(func() {
				if err := m.Work(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		s.options.Engine = withoutQueue{node, ".migrate"}
		onlyRejections(t, s.run())
		workers.Wait()
		s.equals(newReference(dirtyFirm))

		s.edit("plan.yaml", "Prof.", "Professor")
		mentions(t, s.load().Work(t.Context()), "the plan or its lookups differ")
	})
}

// slowLedger lets time pass between reading its ledger and answering with it.
type slowLedger struct {
	target.Target
	meanwhile func()
}

func (s slowLedger) Ledger(ctx context.Context, plan string) ([]target.Entry, error) {
	defer s.meanwhile()
	return s.Target.Ledger(ctx, plan)
}

func TestAWorkerJoinsWhileABatchIsWritten(t *testing.T) {
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		s := smallSite(t, "", "")
		joining, read := context.WithCancel(t.Context())
		writing, settled := context.WithCancel(t.Context())
		out := jsonl.Open(s.path("out"))
		s.options.Into = slowLedger{out, func() { read(); <-writing.Done() }}
		worker, ended := s.load(), make(chan error, 1)
		go func() {
			defer read()
			ended <- worker.Work(t.Context())
		}()

		s.options.Into = out
		s.options.Log = slog.New(onStep(func(step string) {
			switch step {
			case "stored an outcome":
				<-joining.Done()
			case "settled a batch":
				settled()
			}
		}))
		same(t, "the findings", s.run().Findings, nil)
		testenv.Check(t, <-ended)
	})
}
