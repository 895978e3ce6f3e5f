package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

var _ protocol.Insight = (*Engine)(nil)

// survey is what the store has about the steps of one flow, or of all.
type survey struct {
	flow   string
	counts map[stretch]*counts
	stays  map[stretch]*histograms
}

func entryOf[T any](m map[stretch]*T, s stretch) *T {
	if m[s] == nil {
		m[s] = new(T)
	}
	return m[s]
}

// FlowLoads implements [protocol.Insight].
func (r *Reader) FlowLoads(ctx context.Context, name string) ([]protocol.FlowLoad, error) {
	if err := checkName("flow", name); err != nil {
		return nil, err
	}
	s := &survey{name, map[stretch]*counts{}, map[stretch]*histograms{}}
	if err := cmp.Or(r.sumTallies(ctx, s), r.countWorking(ctx, s), r.sumStays(ctx, s)); err != nil {
		return nil, refusal(err)
	}
	byVersion := map[flowVersion]*protocol.FlowLoad{}
	for place, counts := range s.counts {
		if *counts == ([len(counts)]int64{}) && s.stays[place] == nil {
			continue
		}
		if byVersion[place.flowVersion] == nil {
			byVersion[place.flowVersion] = &protocol.FlowLoad{Flow: place.name, Version: place.version}
		}
		if err := r.describeLoad(ctx, s, place, byVersion[place.flowVersion]); err != nil {
			return nil, refusal(err)
		}
	}
	loads := []protocol.FlowLoad{}
	for _, load := range byVersion {
		loads = append(loads, *load)
	}
	slices.SortFunc(loads, func(a, b protocol.FlowLoad) int { return cmp.Or(cmp.Compare(a.Flow, b.Flow), a.Version-b.Version) })
	return loads, nil
}

func (r *Reader) describeLoad(ctx context.Context, s *survey, place stretch, load *protocol.FlowLoad) error {
	counts := s.counts[place]
	if place.part == 0 {
		load.Runs = int(counts[0])
	}
	for _, stuck := range counts[machine.PartSize:] {
		load.Stuck += int(stuck)
	}
	if s.flow == "" {
		return nil
	}
	plan, err := r.plan(ctx, place.name, place.version)
	if err != nil {
		return err
	}
	if load.Steps == nil {
		load.Steps = map[string]protocol.StepLoad{}
	}
	for i := range min(machine.PartSize, len(plan.Nodes)-place.part*machine.PartSize) {
		stays := entryOf(s.stays, place).of(i)
		step := protocol.StepLoad{
			Runs: int(counts[i]), Stuck: int(counts[machine.PartSize+i]),
			Samples: int(stays.samples()), Typical: stays.percentile(50), Slow: stays.percentile(95),
		}
		if task := plan.Nodes[place.part*machine.PartSize+i].Task; task != nil && step != (protocol.StepLoad{}) {
			load.Steps[task.Name] = step
		}
	}
	return nil
}

// eachStretch reads the records of a kind that are about the survey's flow.
func (r *Reader) eachStretch(ctx context.Context, s *survey, kind string, use func(stretch, []byte)) error {
	var keys store.KeyRange
	if s.flow != "" {
		keys = record.Prefix(s.flow + " ")
	}
	records, err := r.store.Records(ctx, kind, keys)
	for _, found := range records {
		place, err := stretchOf(found.Key)
		if err != nil {
			return err
		}
		use(place, found.Data)
	}
	return err
}

func (r *Reader) sumTallies(ctx context.Context, s *survey) error {
	return r.eachStretch(ctx, s, tallyRecords, func(place stretch, data []byte) {
		var stored counts
		decodeNumbers(data, stored[:])
		for i, n := range stored {
			entryOf(s.counts, place)[i] += n
		}
	})
}

func (r *Reader) sumStays(ctx context.Context, s *survey) error {
	if s.flow == "" {
		return nil
	}
	return r.eachStretch(ctx, s, stayRecords, func(place stretch, data []byte) {
		var stored histograms
		decodeNumbers(data, stored[:])
		entryOf(s.counts, place)
		for node := range machine.PartSize {
			entryOf(s.stays, place).of(node).add(stored.of(node))
		}
	})
}

// countWorking reads the runs that workers hold, of which there are no more than the workers have slots.
func (r *Reader) countWorking(ctx context.Context, s *survey) error {
	for after := (store.Wake{}); ; {
		claimed, err := r.store.Wakes(ctx, store.AllShards(), after, store.Claimed, protocol.MaxPage)
		if err != nil || len(claimed) == 0 {
			return err
		}
		err = r.eachRun(ctx, runsOf(claimed), s.flow, func(run *liveRun) {
			for _, id := range run.Working() {
				entryOf(s.counts, stretch{versionOf(run.Run), int(id) / machine.PartSize})[id%machine.PartSize]++
			}
		})
		if after = claimed[len(claimed)-1]; err != nil || len(claimed) < protocol.MaxPage {
			return err
		}
	}
}

// eachRun skims those of some runs that are of a flow, or of any. It passes over damaged ones.
func (r *Reader) eachRun(ctx context.Context, ids []protocol.RunID, name string, use func(*liveRun)) error {
	return r.skim(ctx, ids, skimming{flow: name}, func(run *liveRun, fault error) {
		if fault == nil {
			use(run)
		}
	})
}

// RunsAt keeps those of some runs in which a task is open, or that are stuck at it.
func (r *Reader) RunsAt(ctx context.Context, runs []protocol.RunSummary, task string) ([]protocol.RunSummary, error) {
	ids, isAt := make([]protocol.RunID, len(runs)), map[protocol.RunID]bool{}
	for i, run := range runs {
		ids[i] = run.ID
	}
	err := r.eachRun(ctx, ids, "", func(run *liveRun) { isAt[run.ID] = run.IsAt(task) })
	return slices.DeleteFunc(runs, func(run protocol.RunSummary) bool { return !isAt[run.ID] }), refusal(err)
}

// Items shows, by name, some items of a task with each.
func (r *Reader) Items(ctx context.Context, id protocol.RunID, task string, from, limit int) (map[string]protocol.Task, error) {
	run, err := r.skimOne(ctx, id, skimming{item: fmt.Sprintf("%s[%d]", task, from), items: limit})
	if err != nil {
		return nil, refusal(err)
	}
	items, err := run.Items(task, from, limit)
	return items, refusal(cmp.Or(err, run.fault))
}

// Execution implements [protocol.Insight].
func (r *Reader) Execution(ctx context.Context, id protocol.RunID, task string) (*protocol.Execution, error) {
	run, err := r.skimOne(ctx, id, skimming{item: task, items: 1})
	if err != nil {
		return nil, refusal(err)
	}
	execution, err := run.Execution(task)
	if err = cmp.Or(err, run.fault); err != nil || execution.Settled == 0 || execution.Input != nil {
		return execution, refusal(err)
	}
	opening, err := r.history(ctx, id, machine.Seq(execution.Opened-1), 1, nil)
	if err == nil && len(opening.Events) > 0 {
		execution.Input = opening.Events[0].Input
	}
	return execution, refusal(err)
}

// Workers implements [protocol.Insight].
func (e *Engine) Workers(ctx context.Context) ([]protocol.Worker, error) {
	census, err := Ask(ctx, e, CensusCall())
	return census.Workers(), err
}

// Workers lists the census by name.
func (c Census) Workers() []protocol.Worker {
	workers := []protocol.Worker{}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		busy, slots := c[name].Slots()
		workers = append(workers, protocol.Worker{Name: name, Queues: c[name].Held, Busy: busy, Slots: slots})
	}
	return workers
}

// QueueSettings returns the settings of the queues that have some, without the cost of counting their backlogs.
func (r *Reader) QueueSettings(ctx context.Context) (map[string]protocol.QueueSettings, error) {
	records, err := r.store.Records(ctx, queueRecords, store.KeyRange{})
	all := map[string]protocol.QueueSettings{}
	for _, found := range records {
		if settings := (protocol.QueueSettings{}); json.Unmarshal(found.Data, &settings) == nil && settings != (protocol.QueueSettings{}) {
			all[found.Key] = settings
		}
	}
	return all, refusal(err)
}

// Plan returns the plan of a version of a flow, which the caller must not change.
func (r *Reader) Plan(ctx context.Context, name string, version int) (*flow.Plan, error) {
	plan, err := r.plan(ctx, name, version)
	return plan, refusal(err)
}
