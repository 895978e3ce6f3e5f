package cluster

import (
	"context"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
)

// Following asks a run's owner to wait for an event that is later than Seen.
type Following struct {
	Run  protocol.RunID
	Seen int
	Wait time.Duration
}

var awaitEvent = method[Following, int]{"AwaitEvent", func(ctx context.Context, e *engine.Engine, f Following) (int, error) {
	return e.AwaitEvent(ctx, f.Run, f.Seen, f.Wait)
}}

func (m peerMethods) AwaitEvent(f Following, reply *Reply[int]) error {
	return awaitEvent.serve(m, f, reply)
}

// AwaitEvent implements [protocol.RunWatcher]. The owner only says when to look: the answer is from the store.
func (n *Node) AwaitEvent(ctx context.Context, id protocol.RunID, seen int, wait time.Duration) (int, error) {
	for deadline := time.Now().Add(min(wait, protocol.MaxWait)); ; {
		latest, err := n.LatestEvent(ctx, id)
		if err != nil || latest > seen || time.Until(deadline) <= 0 || n.noWait.Load() {
			return latest, err
		}
		pass := Following{id, seen, min(time.Until(deadline), nodeLease)}
		if told, _ := awaitEvent.ask(ctx, n, n.view.Load().owners[id.Shard()], pass); told <= seen {
			pause.For(ctx, min(time.Until(deadline), heartbeat/2)) // the owner may be stopping, gone or not known yet
		}
	}
}
