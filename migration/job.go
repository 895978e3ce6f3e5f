package migration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/internal/database"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/rules"
	"github.com/segno-flow/segno/migration/target"
	"github.com/segno-flow/segno/migration/workdb"
	"github.com/segno-flow/segno/protocol"
)

// job is a migration with its databases open, for the length of one command.
type job struct {
	*Migration
	db     *workdb.DB
	state  *state
	target target.Target

	rules   *rules.Rules
	order   *target.Order
	lookups []audit.Lookup
	version string // the fingerprint of the rules

	embedded protocol.Service
	spare    chan *buffers
	closers  []func()
	reading  sync.Map // of each source being read, a func() (done, total int64)
	failure  atomic.Pointer[error]
}

// open opens the migration database, in which there must be a migration of this plan unless create is set.
func (m *Migration) open(ctx context.Context, create bool) (*job, error) {
	none := fmt.Errorf("no migration has been run in %s: run one, or name its migration database with --work", database.Shown(m.options.Work))
	db, err := workdb.Open(ctx, m.options.Work, create)
	if errors.Is(err, workdb.ErrNone) {
		return nil, none
	} else if err != nil {
		return nil, err
	}
	j := &job{Migration: m, db: db, spare: make(chan *buffers, m.options.Workers), closers: []func(){func() { _ = db.Close() }}}
	if j.state, err = fetch[state](ctx, db, stateKey); err == nil && !create {
		if err = none; j.state != nil {
			err = j.checkStructure()
		}
	}
	if err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *job) close() {
	for _, release := range slices.Backward(j.closers) {
		release()
	}
}

func (j *job) checkStructure() error {
	if j.state.Name != j.plan.Name {
		return fmt.Errorf("%s holds the migration %s, not %s", j.db, j.state.Name, j.plan.Name)
	} else if j.state.Structure != j.plan.Structure {
		return fmt.Errorf("the plan's sources, copybooks, links or totals are not those that the migration in %s began with", j.db)
	}
	return nil
}

func (j *job) connect(ctx context.Context, create bool) error {
	t, release, err := j.openTarget(ctx, create)
	if err == nil {
		j.target, j.closers = t, append(j.closers, release)
	}
	return err
}

// compile readies the rules, for the target if there is one.
func (j *job) compile(ctx context.Context) (err error) {
	if j.rules, err = rules.Compile(j.plan, j.options.Functions); err != nil {
		return err
	}
	if err := j.rules.Bind(ctx, cmp.Or[target.Target](j.target, target.NewRehearsal(nil))); err != nil {
		return err
	}
	j.order = target.NewOrder(j.rules.Tables)
	counts, err := j.rules.ReadLookups()
	if err != nil {
		return err
	}
	parts := []string{j.plan.Text, j.plan.Structure}
	for i, l := range j.plan.Lookups {
		if l.Source == nil {
			continue
		}
		files, err := checksums(ctx, l.Source.Files)
		if err != nil {
			return err
		}
		for _, f := range files {
			parts = append(parts, f.SHA256)
		}
		j.lookups = append(j.lookups, audit.Lookup{Name: l.Name, Files: files, Read: counts[i]})
	}
	j.version = plan.Fingerprint(parts...)
	return nil
}

// session returns a rule processor that draws new ids from the target.
func (j *job) session(ctx context.Context) (*rules.Session, error) {
	s, err := j.rules.NewSession(j.state.Started)
	if err == nil {
		from := cmp.Or[target.Target](j.target, target.NewRehearsal(nil))
		s.IDs.Reserve = func(table *target.Table, n int) ([]int64, error) { return from.Reserve(ctx, table, n) }
	}
	return s, err
}

// apply makes a change durable, and logs what it was.
func (j *job) apply(ctx context.Context, change workdb.Change, what string) error {
	err := j.db.Apply(ctx, change)
	if err == nil {
		j.options.Log.Debug(what)
	}
	return err
}

func (j *job) saveState(ctx context.Context, change workdb.Change) error {
	change.Put(stateKey, encode(j.state))
	return j.apply(ctx, change, "saved the state")
}
