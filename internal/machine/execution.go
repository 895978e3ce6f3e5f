package machine

import (
	"slices"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Execution describes the latest execution of a task. An input that the opening event carries is left to the caller,
// since the state forgets it once the task has settled.
func (r *Run) Execution(task string) (*protocol.Execution, error) {
	id, err := r.find(task)
	if err != nil {
		return nil, err
	}
	s := r.node(id)
	execution := &protocol.Execution{Opened: int(s.opened)}
	if s.status == pending {
		return execution, nil
	}
	if s.status != open {
		execution.Settled = int(s.settled)
	}
	if s.attempt > 0 {
		execution.IdempotencyKey = r.idempotencyKey(id)
	}
	switch {
	case r.isList(id):
	case s.status == open, r.StuckAt() == id, id.IsItem() && r.spec(id).Expr == nil:
		execution.Input = orNull(r.inputOf(id))
	case takesInput(r.task(id)) && id < r.Plan.End && r.Plan.Nodes[id].Expr == nil:
		execution.Input = r.formerInput(id)
	}
	return execution, nil
}

// Items shows, by name, some items of a task with each, of which a view of the run may leave most out.
func (r *Run) Items(task string, from, limit int) (map[string]protocol.Task, error) {
	id, err := r.find(task)
	if err != nil || !r.isList(id) {
		return nil, err
	}
	items, waits := map[string]protocol.Task{}, newWaits(r)
	var seqs []Seq
	for i := from; i < min(from+limit, r.itemCount(id)); i++ {
		s := r.item(r.Plan.Item(id, i))
		seqs = append(seqs, s.output.Seq, s.error.Seq)
	}
	slices.Sort(seqs)
	r.Journal.Prefetch(slices.DeleteFunc(slices.Compact(seqs), func(seq Seq) bool { return seq == 0 }))
	for i := from; i < min(from+limit, r.itemCount(id)); i++ {
		items[r.name(r.Plan.Item(id, i))] = r.taskView(r.Plan.Item(id, i), i, waits)
	}
	return items, nil
}

// formerInput puts a settled task's default input together again, or returns nil if a part of it may have changed.
func (r *Run) formerInput(id flow.NodeID) []byte {
	s := &r.nodes[id]
	if s.phase != passed && s.phase != active {
		return nil
	}
	for other := range r.Plan.End {
		if n := &r.nodes[other]; n.opened > s.opened && n.revision > 0 && other < id || n.status == compensated && n.opened < s.opened {
			return nil
		}
	}
	sources, _ := r.finishedBefore(id, forInput)
	sources = slices.DeleteFunc(sources, func(from source) bool { return r.nodes[from.task].settled > s.opened })
	var input object
	input.add("input", r.read(r.input))
	return r.addSources(input, sources)
}
