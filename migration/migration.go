// Package migration moves the records of mainframe files into a database, as a plan says, and accounts for each.
//
// The stages are filters, and the migration database is the pipe between them. The reader stores each source with its
// keys; the segmentizer finds the packages of records that belong together; the packager and the rule processor turn
// each into rows; and a target takes those in batches, exactly once. A flow controls the stages, each of which can be
// repeated, so a migration that was stopped or killed goes on where it was.
package migration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/rules"
	"github.com/segno-flow/segno/migration/target"
	"github.com/segno-flow/segno/protocol"
)

// Options say where a migration's parts are, and override its plan. The zero value suits a plan that names its target.
type Options struct {
	// Data is the folder of the files that the plan names. Those that it lacks are looked for beside the plan.
	Data string
	// Target is a SQLite file, a postgres:// URL, or jsonl:FOLDER. Into takes its place, and is not closed.
	Target string
	Into   target.Target
	// Work is the migration database: a folder, or a postgres:// URL. By default it is the plan's path with the ending .work.
	Work string

	// Functions can be called in the plan's expressions, by several goroutines at once.
	Functions map[string]formula.Function

	// Segments is by default one for each million records, and at least five.
	Segments int
	// Workers is how many tasks this process does at once; by default one more than it has cores, and at most 8.
	Workers int
	// ErrorBudget is a count of packages, a share such as 0.5%, or "unlimited".
	ErrorBudget string

	// Engine runs the controller. By default one is embedded, with its store in the migration database, and serves its
	// API and console at Listen if that is set.
	Engine protocol.Service
	Listen string

	// Progress is called about twice a second, by one goroutine at a time.
	Progress func(Progress)
	// Log is [slog.Default] by default. Each durable step is logged at the level debug.
	Log *slog.Logger
}

// Migration is a plan that has passed the checks which need neither data nor target.
type Migration struct {
	plan    *plan.Plan
	options Options
	unread  []string
}

// Load reads and checks a plan. Mistakes in it are of type [plan.Problems].
func Load(path string, options Options) (*Migration, error) {
	p, err := plan.Load(path, options.Data)
	if err != nil {
		return nil, err
	}
	compiled, err := rules.Compile(p, options.Functions)
	if err != nil {
		return nil, err
	}
	if options.ErrorBudget != "" {
		if p.ErrorBudget, err = plan.ParseBudget(options.ErrorBudget); err != nil {
			return nil, err
		}
	}
	if options.Segments < 0 || options.Segments > plan.MaxSegments || options.Workers < 0 {
		return nil, fmt.Errorf("a migration has from 1 to %d segments, and at least 1 worker", plan.MaxSegments)
	}
	options.Target = cmp.Or(options.Target, p.Target)
	options.Work = cmp.Or(options.Work, strings.TrimSuffix(path, filepath.Ext(path))+".work")
	options.Segments = cmp.Or(options.Segments, p.Segments)
	options.Workers = cmp.Or(options.Workers, min(runtime.GOMAXPROCS(0)+1, 8))
	options.Log = cmp.Or(options.Log, slog.Default())
	return &Migration{p, options, compiled.Unread()}, nil
}

// Unread lists the fields that no rule reads, and that are therefore not migrated.
func (m *Migration) Unread() []string { return m.unread }

// Run migrates, or goes on from where an earlier run stopped. Rejected packages and unequal totals are not errors:
// see [audit.Report.Findings].
func (m *Migration) Run(ctx context.Context) (*audit.Report, error) {
	return control(ctx, m, true, func(j *job) error { return j.conduct(ctx) })
}

// Retry runs the rejected packages again, with the plan's rules as they are now and with any corrections.
func (m *Migration) Retry(ctx context.Context, corrections []Correction) (*audit.Report, error) {
	return control(ctx, m, false, func(j *job) error { return j.retry(ctx, corrections) })
}

// Check rehearses the migration on the data, in a temporary migration database. Of the target, if there is one, it
// reads only how the tables are defined. It calls rejected, if that is not nil, for each package that is rejected.
func (m *Migration) Check(ctx context.Context, rejected func(*audit.Package) error) (*audit.Report, error) {
	folder, err := os.MkdirTemp("", "segno-rehearsal-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	model, closeModel, err := m.openModel(ctx, folder)
	if err != nil {
		return nil, err
	}
	defer closeModel()
	rehearsal := *m
	rehearsal.options.Into, rehearsal.options.Work = target.NewRehearsal(model), filepath.Join(folder, "work")
	report, err := rehearsal.Run(ctx)
	if report != nil {
		report.Rehearsal, report.Target = true, ""
	}
	if _, stopped := errors.AsType[*BudgetError](err); rejected != nil && (err == nil || stopped) {
		err = cmp.Or(err, rehearsal.Errors(ctx, rejected))
	}
	return report, err
}
