// Package autoscale sizes pools of workers. It only watches and acts from outside, so runs go on without it. Each pool
// is kept by the one node that owns its record.
package autoscale

import (
	"context"
	"io"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

// Surveyor measures a queue and drains workers, across all nodes.
type Surveyor interface {
	Survey(context.Context, engine.SurveyRequest) (*engine.Survey, error)
}

// Config is what a manager stands on.
type Config struct {
	Rules      string // the file; without one, the manager only tells what other nodes do
	Services   []string
	Kubernetes protocol.Kubernetes // may be nil
	Admit      Admission
	Output     io.Writer // of local processes
	Log        *slog.Logger
}

const rereadRules = 500 * time.Millisecond

// Manager keeps the pools of a rules file.
type Manager struct {
	Config
	tables
	surveyor Surveyor
	loaded   os.FileInfo // the rules file, before it was first read
	rules    atomic.Pointer[rules]

	stop              context.CancelFunc
	keeping, retiring sync.WaitGroup
}

// rules are the pools in force.
type rules struct {
	pools    []*Pool
	problem  string        // why the file as it stands is not
	replaced chan struct{} // closed when there are newer ones
}

func (r *rules) find(name string) *Pool {
	if i := slices.IndexFunc(r.pools, func(p *Pool) bool { return p.Name == name }); i >= 0 {
		return r.pools[i]
	}
	return nil
}

// Load reads the rules. The manager is of no use until it is started.
func Load(config Config) (_ *Manager, err error) {
	m, first := &Manager{Config: config}, &rules{replaced: make(chan struct{})}
	if m.rules.Store(first); m.Rules != "" {
		m.loaded, _ = os.Stat(m.Rules) // reading it reports the error
		first.pools, err = m.read()
	}
	return m, err
}

// Start keeps the pools until Stop.
func (m *Manager) Start(records record.Keeper, surveyor Surveyor) {
	var ctx context.Context
	ctx, m.stop = context.WithCancel(context.Background())
	if m.tables, m.surveyor = newTables(records), surveyor; m.Rules != "" {
		m.keeping.Go(func() { m.watch(ctx, m.loaded) })
	}
}

// Stop ends all deciding. This node's processes go on until they have finished their tasks; see [Manager.Wait].
func (m *Manager) Stop() {
	m.stop()
	m.keeping.Wait()
}

// Wait follows Stop, and waits for this node's processes, which need the API meanwhile.
func (m *Manager) Wait() { m.retiring.Wait() }

func (m *Manager) read() ([]*Pool, error) {
	return ReadRules(m.Rules, Surroundings{Known: true, Services: m.Services, Kubernetes: m.Kubernetes != nil})
}

// watch looks at the file rather than for its events, which editors and mounted volumes each make in their own way.
// A change counts once the file has stood still for a moment, so half of one is not taken for the whole.
func (m *Manager) watch(ctx context.Context, read os.FileInfo) {
	kept, previous := map[string]bool{}, read
	for swept := (*rules)(nil); ; {
		current := m.rules.Load()
		for _, pool := range current.pools {
			if !kept[pool.Name] {
				kept[pool.Name] = true
				m.keeping.Go(func() { m.keep(ctx, pool.Name) })
			}
		}
		if swept != current && m.sweep(ctx, current) {
			swept = current
		}
		if !pause.For(ctx, rereadRules) {
			return
		}
		latest, _ := os.Stat(m.Rules)
		if sameFile(latest, previous) && (!sameFile(latest, read) || current.problem != "") {
			read = latest
			m.reload(current)
		}
		previous = latest
	}
}

func sameFile(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

func (m *Manager) reload(current *rules) {
	pools, err := m.read()
	next := &rules{pools: pools, replaced: make(chan struct{})}
	if err != nil {
		if next.pools, next.problem = current.pools, "the rules file is bad, so the old rules stay: "+err.Error(); next.problem == current.problem {
			return
		}
		m.Log.Error("the autoscale rules are bad, so the old ones stay", "error", err)
	} else {
		m.Log.Info("the autoscale rules are reloaded", "pools", len(pools))
	}
	m.rules.Store(next)
	close(current.replaced)
}

// sweep deletes the states of pools that were dropped from the file while no node kept them.
func (m *Manager) sweep(ctx context.Context, current *rules) (done bool) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	states, err := m.states.List(ctx, record.Range{})
	done = err == nil
	for _, s := range states {
		if current.find(s.Key) != nil {
			continue
		}
		if time.Now().Before(s.Value.Expires) { // another node's file may be newer
			done = false
		} else if _, err := m.states.Delete(ctx, s.Key); err != nil {
			done = false
		}
	}
	return done
}

// keep has a keeper for a pool whenever the rules have it and this node owns it.
func (m *Manager) keep(ctx context.Context, name string) {
	var k *keeper
	defer func() { m.dismiss(k, true) }()
	var next time.Time
	for ctx.Err() == nil {
		current := m.rules.Load()
		pool := current.find(name)
		owns, moved := m.states.Keeper.Owns(m.states.Kind, name)
		if k != nil && (!owns || pool == nil || pool.fleetName() != k.pool.fleetName()) {
			m.dismiss(k, owns)
			if k = nil; owns && pool == nil {
				_, _ = m.states.Delete(ctx, name) // or else it is swept
			}
		}
		var due <-chan time.Time
		if owns && pool != nil {
			if k != nil && !reflect.DeepEqual(pool, k.pool) {
				k.adopt(pool)
				next = time.Time{}
			}
			if now := time.Now(); !now.Before(next) {
				k, next = m.run(ctx, k, pool), now.Add(pool.Interval())
			}
			due = time.After(time.Until(next))
		}
		select {
		case <-due:
		case <-moved:
		case <-current.replaced:
		case <-ctx.Done():
		}
	}
}

// run makes one round, with a new keeper if there is none.
func (m *Manager) run(ctx context.Context, k *keeper, pool *Pool) *keeper {
	var err error
	if k == nil {
		k, err = m.newKeeper(ctx, pool)
	}
	if err == nil {
		err = k.round(ctx)
	}
	if err != nil && ctx.Err() == nil {
		m.Log.Warn("a pool is left as it is, because its state can't be stored", "pool", pool.Name, "error", err)
	}
	return k
}

func (m *Manager) dismiss(k *keeper, owns bool) {
	if k == nil {
		return
	}
	m.retiring.Go(k.retire)
	if owns {
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		if err := k.saveMemory(ctx); err != nil {
			k.log.Warn("a pool's history could not be stored", "error", err)
		}
	}
}
