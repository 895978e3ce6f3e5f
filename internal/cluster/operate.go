package cluster

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

var _ protocol.Operations = (*Node)(nil)

// Pause implements [protocol.Operations].
func (n *Node) Pause(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	return n.command(ctx, Command{Do: doPause, Run: id})
}

// Continue implements [protocol.Operations].
func (n *Node) Continue(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	return n.command(ctx, Command{Do: doContinue, Run: id})
}

// Override implements [protocol.Operations].
func (n *Node) Override(ctx context.Context, req protocol.CompleteRequest) (*protocol.Run, error) {
	return n.command(ctx, Command{Do: doOverride, Run: req.Run, Complete: req})
}

// Upgrade implements [protocol.Operations].
func (n *Node) Upgrade(ctx context.Context, req protocol.UpgradeRequest) (*protocol.Run, error) {
	return n.command(ctx, Command{Do: doUpgrade, Run: req.Run, Upgrade: req})
}

// ChangeRuns implements [protocol.Operations].
func (n *Node) ChangeRuns(ctx context.Context, req protocol.BulkRequest) (*protocol.BulkResult, error) {
	return n.ChangeRunsThrough(ctx, n, req)
}
