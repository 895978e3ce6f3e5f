package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/segno-flow/segno/internal/store"
)

// callLimit is for a call to the store that waits for no commit. It leaves time for a second try within the lease.
const callLimit = nodeLease / 2

func (n *Node) hasLease() bool { return n.renewedWithin(nodeLease) }

func (n *Node) renewedWithin(span time.Duration) bool {
	renewed := n.renewed.Load()
	return renewed != nil && time.Since(*renewed) <= span
}

// extendLease also reads the roster, and routes by it. The caller holds the turn.
func (n *Node) extendLease(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	roster, err := n.store.Beat(ctx, n.self, nodeLease, n.leaving || n.aside.Load())
	if errors.Is(err, store.ErrFenced) { // the owners of records stop acting now, though the engine may be busy
		n.renewed.Store(nil)
		n.route(true)
	}
	if err != nil {
		return err
	}
	now, lapsed := time.Now(), !n.renewedWithin(nodeLease/2)
	if n.renewed.Store(&now); lapsed {
		n.steady = now
	}
	n.roster = *roster
	n.route(lapsed) // those who stopped acting for want of a lease wait for a new view
	return nil
}

// keepingLease does something that waits for the commit under way, which may take longer than the lease lasts.
// Were the node evicted for that, the commit would be tried on the next, and stall that one when this one rejoined.
func (n *Node) keepingLease(ctx context.Context, wait func() error) error {
	done := make(chan error, 1)
	go func() { done <- wait() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(heartbeat):
			_ = n.extendLease(context.WithoutCancel(ctx)) // the next heartbeat reports a failure that lasts
		}
	}
}
