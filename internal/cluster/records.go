package cluster

import (
	"context"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/record"
)

// Question is a request to the handler of a record's owner.
type Question struct {
	Kind, Key string
	Request   []byte
}

var (
	putRecord = method[record.Record, int64]{"PutRecord", func(ctx context.Context, e *engine.Engine, r record.Record) (int64, error) {
		return e.Records().Write(ctx, r)
	}}
	askOwner = method[Question, []byte]{"AskOwner", func(ctx context.Context, e *engine.Engine, q Question) ([]byte, error) {
		return e.Records().Ask(ctx, q.Kind, q.Key, q.Request)
	}}
)

func (m peerMethods) PutRecord(r record.Record, reply *Reply[int64]) error {
	return putRecord.serve(m, r, reply)
}

func (m peerMethods) AskOwner(q Question, reply *Reply[[]byte]) error {
	if owns, _ := m.node.Records().Owns(q.Kind, q.Key); !owns {
		reply.NotOwner = true
		return nil
	}
	return askOwner.serve(m, q, reply)
}

// Records returns the records of the whole cluster.
func (n *Node) Records() record.Keeper { return records{n.engine.Records(), n} }

type records struct {
	*engine.Records
	node *Node
}

func (r records) Put(ctx context.Context, rec record.Record) (version int64, err error) {
	err = r.node.persist(ctx, changedNothing, func(v *view) (err error) {
		version, err = putRecord.ask(ctx, r.node, v.owners[engine.KeyShard(rec.Kind, rec.Key)], rec)
		return err
	})
	return engine.Written(version, err)
}

func (r records) Owns(kind, key string) (bool, <-chan struct{}) {
	v := r.node.view.Load()
	return v.local != nil && v.owners[engine.KeyShard(kind, key)] == v.local && r.node.hasLease(), v.changed
}

func (r records) Ask(ctx context.Context, kind, key string, request []byte) (answer []byte, err error) {
	err = r.node.persist(ctx, unavailable, func(v *view) (err error) {
		owner := v.owners[engine.KeyShard(kind, key)]
		if owner == v.local && !r.node.hasLease() {
			return engine.ErrNotOwner
		}
		answer, err = askOwner.ask(ctx, r.node, owner, Question{kind, key, request})
		return err
	})
	return answer, err
}
