package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/segno-flow/segno/internal/store"
)

// expired also holds for a lease that ends further ahead than any is granted: the database's clock has gone back since.
const expired = `expires NOT BETWEEN clock_timestamp() AND clock_timestamp() + interval '61 s'`

// moveTime is short, since the node's commits wait for a move of shards.
const moveTime = 2500 * time.Millisecond

// Join implements [store.Shared].
func (s *Store) Join(ctx context.Context, address string, lease time.Duration) (store.NodeID, error) {
	s.fenced.Lock()
	defer s.fenced.Unlock()
	var id int64
	err := s.Change(ctx, &id, `WITH joined AS (
			INSERT INTO segno_nodes (address, expires) VALUES ($1, clock_timestamp() + $2::bigint * interval '1 ms') RETURNING id
		) INSERT INTO segno_fences (node, epoch) SELECT id, 0 FROM joined RETURNING node`, address, lease.Milliseconds())
	if err != nil {
		return 0, fmt.Errorf("joining the other nodes: %w", err)
	}
	s.node, s.epoch, s.doubtful = store.NodeID(id), 0, false
	return s.node, nil
}

// Beat implements [store.Shared]. It takes no lock that a commit holds.
func (s *Store) Beat(ctx context.Context, node store.NodeID, lease time.Duration, leaving bool) (*store.Roster, error) {
	var roster store.Roster
	var batch pgx.Batch
	batch.Queue(`UPDATE segno_nodes SET expires = clock_timestamp() + $2::bigint * interval '1 ms', leaving = $3 WHERE id = $1`,
		int64(node), lease.Milliseconds(), leaving)
	batch.Queue(`SELECT id, address, leaving, ` + expired + `, ARRAY(SELECT shard FROM segno_shards WHERE node = id)
		FROM segno_nodes ORDER BY id`).Query(func(rows pgx.Rows) error {
		var n store.Node
		var shards []int16
		_, err := pgx.ForEachRow(rows, []any{(*int64)(&n.ID), &n.Address, &n.Leaving, &n.Expired, &shards}, func() error {
			roster.Nodes = append(roster.Nodes, n)
			for _, shard := range shards {
				roster.Owners[uint8(shard)] = n.ID
			}
			return nil
		})
		return err
	})
	if err := s.transact(ctx, &batch); err != nil {
		return nil, fmt.Errorf("renewing the node's lease: %w", err)
	}
	if !roster.Has(node) {
		return nil, store.ErrFenced
	}
	return &roster, nil
}

// Evict implements [store.Shared].
func (s *Store) Evict(ctx context.Context, node store.NodeID) error {
	return s.remove(ctx, node, `AND `+expired+` FOR UPDATE SKIP LOCKED`)
}

// Leave implements [store.Shared].
func (s *Store) Leave(ctx context.Context, node store.NodeID) error {
	return s.remove(ctx, node, `FOR UPDATE`)
}

// remove deletes a node, and with it its fence and its hold on shards.
func (s *Store) remove(ctx context.Context, node store.NodeID, condition string) error {
	batch := durably()
	batch.Queue(`WITH gone AS MATERIALIZED (SELECT id FROM segno_nodes WHERE id = $1 `+condition+`),
		seized AS MATERIALIZED (SELECT id, segno_seize(id) FROM gone)
		DELETE FROM segno_nodes WHERE id IN (SELECT id FROM seized)`, int64(node))
	if err := s.transact(ctx, batch); err != nil {
		return fmt.Errorf("removing node %d: %w", node, err)
	}
	return nil
}

// Acquire implements [store.Shared].
func (s *Store) Acquire(ctx context.Context, count int) error {
	return s.changeShards(ctx, `WITH free AS MATERIALIZED (
			SELECT shard FROM segno_shards WHERE node IS NULL ORDER BY shard LIMIT $2 FOR UPDATE SKIP LOCKED
		) UPDATE segno_shards SET node = $1 WHERE shard IN (SELECT shard FROM free)`, count)
}

// Release implements [store.Shared].
func (s *Store) Release(ctx context.Context, shards []uint8) error {
	numbers := make([]int16, len(shards))
	for i, shard := range shards {
		numbers[i] = int16(shard)
	}
	return s.changeShards(ctx, `UPDATE segno_shards SET node = NULL WHERE node = $1 AND shard = ANY($2)`, numbers)
}

func (s *Store) changeShards(ctx context.Context, query string, argument any) error {
	s.fenced.Lock()
	defer s.fenced.Unlock()
	ctx, cancel := context.WithTimeout(ctx, moveTime)
	defer cancel()
	if err := s.settle(ctx); err != nil {
		return err
	}
	batch := s.behindFence()
	batch.Queue(query, int64(s.node), argument)
	return s.fencedOutcome(s.transact(ctx, batch))
}
