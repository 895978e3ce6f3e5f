package autoscale

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/autoscale/policy"
	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/internal/supervise"
	"github.com/segno-flow/segno/protocol"
)

const (
	callTimeout  = 10 * time.Second // of the store, of other nodes and of Kubernetes
	memorySaved  = 5 * time.Minute
	retiringPace = 100 * time.Millisecond
)

// keeper sizes one pool, for as long as this node owns it.
type keeper struct {
	*Manager
	log    *slog.Logger
	pool   *Pool
	fleet  protocol.Fleet // nil without a provider, and until it can be reached
	policy *policy.Policy

	state    record.Entry[state]
	stored   bool // the state's version is the store's
	journal  *journal
	saved    time.Time // the policy's memory
	counting bool      // the last survey reached every node, so the next one's counts cover the same time
	setback  string    // why the last removal failed
}

func (m *Manager) newKeeper(ctx context.Context, pool *Pool) (*keeper, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	k := &keeper{Manager: m, log: m.Log.With("pool", pool.Name), pool: pool, policy: policy.New(pool.Settings), saved: time.Now()}
	k.journal = &journal{table: m.hours, pool: pool.Name}
	memory, err := m.memories.Get(ctx, pool.Name)
	if err != nil {
		return nil, err
	}
	if memory.Value.Queue == pool.Queue {
		k.policy.Memory = memory.Value.Memory
	}
	k.state.Value.Roll.Members = map[string]*member{}
	return k, nil
}

// load takes up the stored state. Processes belong to the node that started them, so their roll is never another's.
func (k *keeper) load(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stored, err := k.states.Get(ctx, k.pool.Name)
	if err != nil {
		return err
	}
	if s := &stored.Value; s.Fleet != k.pool.fleetName() || k.pool.Provider == byProcess {
		k.state.Value.Roll.Slots = cmp.Or(k.state.Value.Roll.Slots, s.Roll.Slots)
		s.Fleet, s.Roll = k.pool.fleetName(), k.state.Value.Roll
	}
	k.state = stored
	return nil
}

// fleetName differs between pools whose instances aren't the same.
func (p *Pool) fleetName() string {
	return fmt.Sprintf("%s %s/%s %s", p.Provider, p.Namespace, p.Deployment, p.Queue)
}

// adopt takes changed rules for the same fleet. They may be what mends it, so a back-off ends.
func (k *keeper) adopt(pool *Pool) {
	k.pool, k.state.Value.Roll.Failures = pool, 0
	k.policy.Set(pool.Settings)
	if local, ok := k.fleet.(*processes); ok {
		local.pool = pool
	} else {
		k.fleet = nil
	}
}

func (k *keeper) instances(ctx context.Context, workers attendance) (instances []protocol.Instance, err error) {
	switch {
	case k.fleet != nil:
	case k.pool.Provider == byProcess:
		k.fleet = &processes{pool: k.pool, admit: k.Admit, output: k.Output, children: map[string]*supervise.Process{}}
	case k.pool.Provider == byHook:
		k.fleet = hook{k.pool}
	case k.pool.Provider == byKubernetes:
		if k.fleet, err = k.Kubernetes.Deployment(k.pool.Namespace, k.pool.Deployment); err != nil {
			return nil, err
		}
	default: // someone else starts the workers, so all are the pool's
		for id, a := range workers {
			if a.serves && id != "" {
				instances = append(instances, protocol.Instance{ID: id})
			}
		}
		return instances, nil
	}
	ctx, cancel := k.patience(ctx)
	defer cancel()
	return k.fleet.Instances(ctx)
}

func (k *keeper) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, callTimeout+k.pool.Timeout)
}

func (k *keeper) survey(ctx context.Context, req engine.SurveyRequest) (*engine.Survey, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req.Queue, req.Sender, req.Drain = k.pool.Queue, cmp.Or(req.Sender, k.pool.Name), k.state.Value.Roll.draining()
	return k.surveyor.Survey(ctx, req)
}

// look measures the pool. What can't be measured is among the muster's problems.
func (k *keeper) look(ctx context.Context) (o *policy.Observation, m muster, listed bool) {
	roll, was := &k.state.Value.Roll, &k.state.Value.Status
	survey, unmeasured := k.survey(ctx, engine.SurveyRequest{Count: true})
	var workers attendance
	if unmeasured == nil {
		workers = attend(survey)
	}
	instances, unlisted := k.instances(ctx, workers)
	o = &policy.Observation{At: time.Now(), Missing: unmeasured != nil || unlisted != nil}
	if listed = unlisted == nil && (k.fleet != nil || unmeasured == nil); listed {
		m = roll.call(o.At, k.pool, instances, workers)
	} else {
		m = muster{ready: was.Ready, booting: was.Booting, draining: was.Draining}
	}
	if unlisted != nil {
		m.problems = append(m.problems, fmt.Sprintf("the instances can't be listed: %v", unlisted))
	}
	o.Ready, o.Booting, o.Boots, o.OtherSlots, o.Slots = m.ready, m.booting, m.boots, m.otherSlots, cmp.Or(k.pool.Slots, roll.Slots)
	if unmeasured != nil {
		m.problems, k.counting = append(m.problems, fmt.Sprintf("the queue can't be measured: %v", unmeasured)), false
		return o, m, listed
	}
	q, t := survey.Queue, survey.Traffic
	if k.counting && t.Span > 0 {
		o.Span, o.Arrived, o.Finished, o.Worked = t.Span, t.Arrived, t.Finished, t.Worked
	}
	o.Backlog, o.Running, o.OldestWait, o.Paused, o.Limit = q.Backlog, q.Running, time.Duration(q.OldestWait), q.Paused, q.Limit
	if q.Rate.Tasks > 0 {
		o.Rate = float64(q.Rate.Tasks) / q.Rate.Per.Seconds()
	}
	if k.pool.Service && q.Slots > 0 { // the nodes make only so many calls at once
		o.Limit = min(cmp.Or(q.Limit, q.Slots), q.Slots)
	}
	k.counting = true
	return o, m, listed
}

// round looks, decides, stores the decision and only then acts, so a node that has lost the pool does nothing.
func (k *keeper) round(ctx context.Context) error {
	if !k.stored {
		if err := k.load(ctx); err != nil {
			return err
		}
	}
	o, m, listed := k.look(ctx)
	if ctx.Err() != nil {
		return nil // a stop is no failure to measure
	}
	roll, status := &k.state.Value.Roll, &k.state.Value.Status
	d := k.policy.Decide(o)
	acts := listed && k.fleet != nil && !k.pool.DryRun
	var c change
	if acts {
		c = roll.plan(o.At, k.pool, &m, d.Workers, !o.Missing)
	}
	decision := protocol.PoolDecision{At: o.At, From: o.Ready + o.Booting, To: d.Workers, Reason: d.Reason(o), DryRun: k.pool.DryRun}
	if m.failed {
		k.noteFailure(decision.From)
	}
	if c != (change{}) || d.Workers != status.Wanted && d.Workers != decision.From {
		k.log.Info("a pool changes its size", "from", decision.From, "to", decision.To, "reason", decision.Reason, "carriedOut", acts)
		k.journal.decide(decision)
	}
	k.report(o, &d, &m, decision.Reason)
	if err := k.store(ctx); err != nil {
		return err
	}
	if acts || listed && m.draining > 0 { // a drain that began before a dry run is seen to its end
		k.act(ctx, c, !o.Missing)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if !o.Missing {
		k.journal.sample(sampleOf(status, o.Slots))
	}
	err := k.journal.write(ctx)
	if time.Since(k.saved) > memorySaved {
		err = errors.Join(err, k.saveMemory(ctx))
	}
	if err != nil && ctx.Err() == nil {
		k.log.Warn("a pool's history could not be stored", "error", err)
	}
	return nil
}

func (k *keeper) noteFailure(workers int) {
	roll := &k.state.Value.Roll
	k.log.Warn("a pool's worker fails", "failure", roll.Failure, "inARow", roll.Failures, "backOff", roll.backoff())
	k.journal.decide(protocol.PoolDecision{
		At: roll.FailedAt, From: workers, To: workers, Reason: fmt.Sprintf("%s, so the next start waits %s", roll.Failure, roll.backoff()),
	})
}

func (k *keeper) report(o *policy.Observation, d *policy.Decision, m *muster, reason string) {
	rounded := func(value float64) float64 { return math.Round(value*100) / 100 }
	inSeconds := func(value float64) protocol.Duration {
		return protocol.Duration(time.Duration(value * float64(time.Second)).Round(time.Millisecond))
	}
	status := k.pool.status()
	status.Wanted, status.Reason, status.Ready, status.Booting, status.Draining = d.Workers, reason, m.ready, m.booting, m.draining
	status.Backlog, status.Running, status.Load, status.Forecast = o.Backlog, o.Running, rounded(d.Load), rounded(d.Forecast)
	status.TaskTime, status.BootTime, status.Updated, status.Measured = inSeconds(d.TaskTime), inSeconds(d.BootTime), o.At, !o.Missing
	status.Problems = slices.DeleteFunc(append(m.problems, k.setback, k.rules.Load().problem), func(problem string) bool { return problem == "" })
	if o.Missing && k.state.Value.Status.Measured {
		k.log.Warn("a pool can't be measured, so no worker is removed", "problems", m.problems)
	}
	k.state.Value.Status, k.state.Value.Expires = status, o.At.Add(4*k.pool.Interval()+callTimeout+k.pool.Timeout)
}

func (k *keeper) store(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := k.states.Put(ctx, &k.state)
	k.stored = err == nil
	return err
}

func (k *keeper) act(ctx context.Context, c change, measured bool) {
	ctx, cancel := k.patience(context.WithoutCancel(ctx)) // a stop must not leave an order half made
	defer cancel()
	roll := &k.state.Value.Roll
	if c.grow > 0 {
		began := time.Now()
		if err := k.fleet.Grow(ctx, c.grow); err != nil {
			roll.fail(time.Now(), &muster{}, fmt.Sprintf("more workers can't be had: %v", err))
			k.noteFailure(k.state.Value.Status.Ready)
		} else {
			roll.ordered(began, c.grow)
		}
		_ = k.store(ctx) // for a successor; a failure shows in the next round
		return
	}
	k.setback = ""
	if c.cancel == 0 && (k.state.Value.Status.Draining == 0 || !measured) {
		return
	}
	survey, err := k.survey(ctx, engine.SurveyRequest{})
	if err == nil {
		err = k.removeDrained(ctx, survey, c.cancel)
	}
	if err != nil {
		k.setback = fmt.Sprintf("drained workers can't be removed: %v", err)
		k.log.Warn("a pool's drained workers can't be removed", "error", err)
	}
}

func (k *keeper) removeDrained(ctx context.Context, survey *engine.Survey, orders int) error {
	roll, now := &k.state.Value.Roll, time.Now()
	ids := roll.drained(now, k.pool, survey)
	if len(ids)+orders == 0 {
		return nil
	}
	if err := k.fleet.Remove(ctx, append(make([]string, orders), ids...)); err != nil {
		return err
	}
	for _, id := range ids {
		roll.Members[id].Removed = now
	}
	return nil
}

func (k *keeper) saveMemory(ctx context.Context) error {
	k.saved = time.Now()
	_, err := k.memories.Update(ctx, k.pool.Name, func(entry *record.Entry[memory]) error {
		entry.Value = memory{k.pool.Queue, k.policy.Memory}
		return nil
	})
	return err
}

// retire drains and ends the pool's processes, which no other node can. Other fleets are left as they are.
func (k *keeper) retire() {
	local, ok := k.fleet.(*processes)
	if !ok {
		return
	}
	defer local.awaitStopped()
	ctx, roll, sender := context.Background(), &k.state.Value.Roll, rand.Text()
	if len(local.children) > 0 {
		k.log.Info("waiting for a pool's processes to finish their tasks", "processes", len(local.children))
	}
	for began, measured := time.Now(), time.Now(); len(local.children) > 0; pause.For(ctx, min(retiringPace+time.Since(began)/10, time.Second)) {
		for id := range local.children {
			roll.Members[id] = cmp.Or(roll.Members[id], &member{})
			roll.Members[id].Draining = true
		}
		survey, err := k.survey(ctx, engine.SurveyRequest{Sender: sender})
		if err == nil && (!k.pool.Service || survey.Queue.Running == 0) {
			measured = time.Now()
			_ = k.removeDrained(ctx, survey, 0) // stopping a process never fails
		} else if time.Since(measured) > stopGrace { // by now the leases of their tasks are lost too
			_ = local.Remove(ctx, slices.Collect(maps.Keys(local.children)))
		}
		_, _ = local.Instances(ctx) // which forgets those that have exited
	}
}
