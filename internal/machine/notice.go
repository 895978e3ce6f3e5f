package machine

import (
	"math"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// A run with a completion queue has one node beyond its plan: the notice of its ending. It is queued, claimed and
// retried as a task is, but without limit, and the run doesn't wait for it. A run that is retried ends again, and
// its notices go out one after the other.

var noticeTask = &flow.Task{Name: protocol.NoticeTask, Kind: flow.KindWorker, Retries: new(math.MaxInt32)}

func (r *Run) noticeNode() flow.NodeID { return flow.NodeID(len(r.Plan.Nodes)) }

func (r *Run) makeNodes() {
	size := len(r.Plan.Nodes)
	if r.Notify != "" {
		size++
	}
	r.nodes = make([]node, size)
}

// Notifying reports whether a notice is waiting to be acknowledged.
func (r *Run) Notifying() bool { return r.notices > 0 }

// end records the run's ending, and returns a reference to the event's payload.
func (t *Turn) end(e Event) Payload {
	t.Ended = t.Now
	payload := t.record(e)
	if t.Notify != "" {
		if t.notices++; t.notices == 1 {
			t.openNotice()
		}
	}
	return payload
}

func (t *Turn) openNotice() {
	id := t.noticeNode()
	t.record(Event{Type: taskOpened, Node: id})
	*t.edit(id) = node{status: open, opened: t.LastSeq, key: t.LastSeq}
	t.setStage(id, queued, t.Now)
}

func (t *Turn) closeNotice(status status) {
	t.setStage(t.noticeNode(), idle, 0)
	s := t.edit(t.noticeNode())
	s.status, s.error = status, Payload{}
	if t.notices--; t.notices > 0 {
		t.openNotice()
	}
}

// noticeInput describes the oldest ending that is not acknowledged. Only a failed run goes on after its ending.
func (r *Run) noticeInput() []byte {
	status, output := protocol.Failed, Payload{}
	if r.notices == 1 && r.Ended != 0 {
		status, output = r.Status(), r.output
	}
	var input object
	input.add("run", quote(nil, r.ID.String()))
	input.add("flow", quote(nil, r.Plan.Flow.Name))
	input.add("key", quote(nil, r.Key))
	input.add("status", quote(nil, string(status)))
	input.add("output", r.read(output))
	return input.close()
}
