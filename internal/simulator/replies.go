package simulator

import (
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

func (j *job) getsAReply() bool { return j.Publish != "" || j.Call != nil && j.Call.Async }

// handOff gives a job to the broker or the service, which replies whatever becomes of the node that sent it.
func (w *worker) handOff(j *job, sending time.Duration) *protocol.Result {
	delay := sending + w.upTo(pick(w.Rand, time.Second/10, time.Second, 3*time.Second))
	switch {
	case w.audit.byToken[j.Token].task.Timeout > 0 && w.fault("a lost reply", w.badWorker):
		return &protocol.Result{Token: j.Token, Sent: true}
	case w.fault("a late reply", w.badWorker):
		delay += w.lease + w.upTo(maxDelay)
	case w.fault("an early reply", 0.2):
		delay = w.upTo(sending)
	}
	w.after(delay, func() {
		reply := w.resultOf(j)
		w.audit.byToken[j.Token].result = reply
		w.reply(j.Run, reply)
	})
	return &protocol.Result{Token: j.Token, Sent: true}
}

// reply sends a result until that is acknowledged, as a broker does.
func (w *world) reply(run protocol.RunID, result *protocol.Result) {
	n, req, sent := w.route(run.Shard()), protocol.WorkRequest{Results: []protocol.Result{*result}}, w.now
	request[*engine.WorkCall]{
		to:      n,
		call:    func(core *engine.Core) (*engine.WorkCall, error) { return core.WorkCall(req) },
		witness: func(call *engine.WorkCall) { w.audit.workAnswered(n, &req, sent, call) },
		hear: func(call *engine.WorkCall, answered bool) {
			if answered {
				if _, err := call.Result(); err == nil && !w.fault("a repeated reply", w.badWorker) {
					return
				}
			}
			w.after(w.upTo(2*time.Second), func() { w.reply(run, result) })
		},
	}.send()
}
