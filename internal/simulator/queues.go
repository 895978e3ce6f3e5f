package simulator

import (
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

var rates = []protocol.Rate{{}, {Tasks: 1, Per: 3 * time.Second}, {Tasks: 1, Per: time.Second}, {Tasks: 50, Per: time.Second}}

// startOperator changes the queues' settings now and then. After the healing it ends pauses, but leaves the limits.
func (w *world) startOperator() {
	if w.queueChanges == 0 {
		return
	}
	for _, queue := range queues {
		w.changeQueue(queue)
	}
	w.every(w.queueChanges, func() { w.changeQueue(pick(w.Rand, queues...)) })
}

func (w *world) changeQueue(queue string) {
	change := protocol.QueueChange{Queue: queue, Paused: new(w.fault("a pause", 0.2))}
	switch {
	case w.isHealed() && !w.audit.policies[queue].Paused:
		return
	case w.fault("a new limit", 0.6):
		change.Limit = new(pick(w.Rand, 0, 1, 1, 2))
	case w.fault("a new rate", 0.7):
		change.Rate, change.Priority = new(pick(w.Rand, rates...)), new(w.IntN(3)-1)
	}
	owner := w.route(engine.QueueShard(queue))
	query(owner, func() *engine.Query[protocol.QueueSettings] {
		call, err := engine.SetQueueCall(change)
		w.succeeds(err)
		return call
	}, func(_ protocol.QueueSettings, done bool) {
		if done {
			w.spreadSettings(w.audit.policies[queue])
		}
	})
}

// spreadSettings has each node read the settings. Once all have, those that were stored by now are binding.
func (w *world) spreadSettings(p *policy) {
	missing := len(w.nodes)
	for _, n := range w.nodes {
		query(n, engine.RereadCall, func(_, done bool) {
			if done {
				missing--
			}
			if missing == 0 && w.now.Before(p.binding) {
				p.binding = w.now
			}
		})
	}
}

// query asks a node, and says whether an answer came that is no error.
func query[T any](n *node, ask func() *engine.Query[T], hear func(answer T, done bool)) {
	request[*engine.Query[T]]{
		to:      n,
		call:    func(*engine.Core) (*engine.Query[T], error) { return ask(), nil },
		witness: func(*engine.Query[T]) {},
		hear: func(call *engine.Query[T], answered bool) {
			if !answered {
				hear(*new(T), false)
				return
			}
			answer, err := call.Result()
			hear(answer, err == nil)
		},
	}.send()
}
