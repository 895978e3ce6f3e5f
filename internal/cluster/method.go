package cluster

import (
	"cmp"
	"context"
	"sync"

	"github.com/segno-flow/segno/internal/engine"
)

// method is a question that any member can be asked. Its name is that of the method of peerMethods.
type method[Args, Answer any] struct {
	name  string
	local func(context.Context, *engine.Engine, Args) (Answer, error)
}

func (m method[Args, Answer]) ask(ctx context.Context, n *Node, of *member, args Args) (answer Answer, err error) {
	switch {
	case of == nil:
		return answer, engine.ErrNotOwner
	case of.peer == nil:
		return m.local(ctx, n.engine, args)
	}
	remote, err := ask[Answer](ctx, of.peer, "Peer."+m.name, args)
	if err != nil {
		return answer, err
	}
	return *remote, nil
}

// askAll asks the members at the same time. It returns the answers in their order, and the first error.
func (m method[Args, Answer]) askAll(ctx context.Context, n *Node, members []*member, args Args) ([]Answer, error) {
	answers, errs := make([]Answer, len(members)), make([]error, len(members))
	var calls sync.WaitGroup
	for i, of := range members {
		calls.Go(func() { answers[i], errs[i] = m.ask(ctx, n, of, args) })
	}
	calls.Wait()
	return answers, cmp.Or(errs...)
}

func (m method[Args, Answer]) serve(on peerMethods, args Args, reply *Reply[Answer]) error {
	answer, err := m.local(on.ctx, on.node.engine, args)
	reply.set(&answer, err)
	return nil
}
