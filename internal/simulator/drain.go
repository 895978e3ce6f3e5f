package simulator

import (
	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

// pooled is the worker that a pool's manager drains and takes back. It never exits, like one that is restarted.
const pooled = "worker1"

// startPoolManager surveys the nodes in the seeds that change queues. What a node answers must agree with its orders.
func (w *world) startPoolManager() {
	if w.queueChanges == 0 {
		return
	}
	w.every(w.queueChanges, func() {
		req := engine.SurveyRequest{Queue: pick(w.Rand, queues...), Count: true}
		if w.fault("a drain", 0.3) {
			req.Drain = []string{pooled}
		}
		for _, n := range w.nodes {
			query(n, func() *engine.Query[engine.Survey] { return engine.SurveyCall(req) }, func(survey engine.Survey, done bool) {
				if worker := survey.Workers[pooled]; done && worker != nil {
					w.require(worker.Draining == (req.Drain != nil), "%s doesn't go by the order to drain %v", n.name, req.Drain)
				}
			})
		}
	})
}

// checkDrain follows each answer to a work call. A drained worker gets only what the same request had claimed before.
func (w *worker) checkDrain(req *protocol.WorkRequest, call *engine.WorkCall) {
	if answer, err := call.Result(); err == nil && answer.Drain {
		w.require(w.name == pooled, "%s is told to drain", w.name)
		w.require(len(answer.Tasks) == 0 || w.delivered[req.Request] > 1, "%s is told to drain, and given a new task", w.name)
	}
}
