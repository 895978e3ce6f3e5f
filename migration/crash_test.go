package migration_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/examples/migration/firm"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/migration"
	"github.com/segno-flow/segno/migration/target"
	"github.com/segno-flow/segno/migration/target/jsonl"
)

const doomVariable = "SEGNO_TEST_DOOM"

// doom has a process run or retry a migration, and kill itself when a step is logged for the nth time.
type doom struct {
	Folder, Target, Work, Step string
	Nth                        int64
	Retry                      bool
}

// onStep is a log that calls a function with each message.
type onStep func(step string)

func (onStep) Enabled(context.Context, slog.Level) bool        { return true }
func (f onStep) Handle(_ context.Context, r slog.Record) error { f(r.Message); return nil }
func (f onStep) WithAttrs([]slog.Attr) slog.Handler            { return f }
func (f onStep) WithGroup(string) slog.Handler                 { return f }

// runDoomed keeps the controller's own runs apart, so that no test waits for the leases of a dead node.
func runDoomed() {
	var d doom
	var seen atomic.Int64
	_ = json.Unmarshal([]byte(os.Getenv(doomVariable)), &d)
	ctx, options := context.Background(), migration.Options{Target: d.Target, Work: d.Work}
	options.Log = slog.New(onStep(func(step string) {
		if step == d.Step && seen.Add(1) == d.Nth {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
	}))
	engine, err := segno.Open(ctx, filepath.Join(d.Folder, "engine.db"), segno.Options{Log: options.Log})
	if err != nil {
		log.Fatal(err)
	}
	options.Engine = engine
	m, err := migration.Load(filepath.Join(d.Folder, "plan.yaml"), options)
	if corrections, _ := migration.ReadCorrections(filepath.Join(d.Folder, "corrections.yaml")); err == nil && d.Retry {
		_, err = m.Retry(ctx, corrections)
	} else if err == nil {
		_, err = m.Run(ctx)
	}
	log.Fatal("the process outlived its doom: ", err)
}

func (s *site) killAt(step string, nth int64, retry bool) {
	s.t.Helper()
	text, _ := json.Marshal(doom{s.folder, s.options.Target, s.options.Work, step, nth, retry})
	process := exec.Command(os.Args[0])
	process.Env = append(os.Environ(), doomVariable+"="+string(text))
	if output, _ := process.CombinedOutput(); len(output) > 0 || process.ProcessState.Success() {
		s.t.Fatalf("killing at %q: %s", step, output)
	}
}

// killThroughout kills a run in each stage, and at each point of a batch's way into the target.
func (s *site) killThroughout() {
	s.t.Helper()
	s.killAt("saved the state", 1, false)
	s.killAt("read a source", 1, false)
	s.killAt("stored packages", 2, false)
	s.killAt("linked", 1, false)
	s.killAt("distributed a slice", 1, false)
	s.killAt("stored an outcome", 2, false)
	s.killAt("committed a batch", 2, false)
	s.killAt("settled a batch", 3, false)
	s.killAt("committed a batch", 1, false)
	s.killAt("saved the state", 2, false)
}

func TestTheResultIsTheSameAfterAKillInEachStage(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := firmSite(t, dirtyFirm)
		s.killThroughout()
		want, report := newReference(dirtyFirm), s.run()
		s.equals(want)
		onlyRejections(t, report)
		same(t, "the rejected packages", report.Rejected, want.rejected)

		s.killAt("read a source", 2, true)
		s.killAt("committed a batch", 2, true)
		corrections, err := os.ReadFile(s.path("corrections.yaml"))
		testenv.Check(t, err)
		report, err = s.retry(string(corrections))
		testenv.Check(t, err)
		s.equals(newReference(firm.Firm{Persons: dirtyFirm.Persons, Seed: dirtyFirm.Seed}))
		same(t, "the findings", report.Findings, nil)
		same(t, "the corrections", len(report.Corrections), strings.Count(string(corrections), "\n")-1)
	})
}

func TestJSONLinesAreWrittenOnceAcrossKills(t *testing.T) {
	t.Parallel()
	f := firm.Firm{Persons: 800, Seed: 2}
	s := firmSite(t, f)
	s.options.Target = "jsonl:" + s.path("out")
	s.killThroughout()
	same(t, "the findings", s.run().Findings, nil)
	for table, want := range newReference(f).rows {
		same(t, table, len(linesOf[any](t, s.path("out"), table)), len(want))
	}
}

func TestAFileThatShrankAfterAnUnfinishedReadLeavesNoTrace(t *testing.T) {
	t.Parallel()
	s := smallSite(t, "", "")
	var many strings.Builder
	for i := range 300_000 {
		fmt.Fprintf(&many, "%04d00300001\n", i%10000)
	}
	s.write("orders.txt", many.String())
	s.killAt("stored records", 2, false)
	s.write("orders.txt", "A00100301050\n")
	same(t, "the findings", s.run().Findings, nil)
	same(t, "the orders", s.rows("orders", "number"), []string{"A001"})
}

// forgetful loses the answer to its first commit.
type forgetful struct {
	target.Target
	lost atomic.Int64
}

type forgetfulBatch struct {
	target.Batch
	*forgetful
}

func (r *forgetful) Begin(ctx context.Context, e target.Entry) (target.Batch, error) {
	batch, err := r.Target.Begin(ctx, e)
	return forgetfulBatch{batch, r}, err
}

func (b forgetfulBatch) Close() { b.Batch.Close() }

func (b forgetfulBatch) Commit(ctx context.Context) error {
	if err := b.Batch.Commit(ctx); err != nil || b.lost.Add(1) > 1 {
		return err
	}
	return context.DeadlineExceeded
}

func TestACommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	t.Parallel()
	s := smallSite(t, "", "")
	s.options.Into = &forgetful{Target: jsonl.Open(s.path("out"))}
	same(t, "the findings", s.run().Findings, nil)
	same(t, "the orders", len(linesOf[any](t, s.path("out"), "orders")), 3)
}
