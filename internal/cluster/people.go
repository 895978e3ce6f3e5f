package cluster

import (
	"context"

	"github.com/segno-flow/segno/protocol"
)

// Assign implements [protocol.Inbox].
func (n *Node) Assign(ctx context.Context, req protocol.AssignRequest) (*protocol.Run, error) {
	return n.command(ctx, Command{Do: doAssign, Run: req.Run, Assign: req})
}

// Holds reports whether a token is that of a task of the run that a worker holds.
func (n *Node) Holds(ctx context.Context, id protocol.RunID, token string) (bool, error) {
	return n.engine.Holds(ctx, id, token)
}

// Attach notes in a run that someone has uploaded a file.
func (n *Node) Attach(ctx context.Context, id protocol.RunID, upload protocol.Upload) (*protocol.Run, error) {
	return n.command(ctx, Command{Do: doAttach, Run: id, Upload: upload})
}

// RevokeLinks ends the customer's links that were made for a run so far.
func (n *Node) RevokeLinks(ctx context.Context, id protocol.RunID) (*protocol.Run, error) {
	return n.command(ctx, Command{Do: doRevokeLinks, Run: id})
}
