package cluster

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/pgtest"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

func TestShardsMoveAfterACommitThatOutlastsTheLease(t *testing.T) {
	testenv.OnlyLong(t)
	t.Parallel()
	server := pgtest.Use(t, pgtest.Open)
	for _, test := range []struct {
		name          string
		before, after []int
		change        func(c *trio, url string)
	}{
		{"to a node that joins", []int{256}, []int{128, 128}, (*trio).join},
		{"from a node that leaves", []int{86, 85, 85}, []int{128, 128}, func(c *trio, _ string) {
			testenv.Check(c, c.nodes[2].Close())
			c.nodes = c.nodes[:2]
		}},
		{"in a hand-over", []int{128, 128}, []int{0, 256}, func(c *trio, _ string) { c.nodes[0].HandOver(c.ctx) }},
		{"from the only node to its successor", []int{256}, []int{256}, func(c *trio, url string) {
			closed, old := make(chan error), c.nodes[0]
			go func() { closed <- old.Close() }()
			testenv.Eventually(c, "the node to be stopping", func() bool { return old.Ready(c.ctx) != nil })
			c.nodes = nil
			c.join(url)
			testenv.Check(c, <-closed)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
			defer cancel()
			c, url := &trio{T: t, ctx: ctx}, server.Database(t)
			for range test.before {
				c.join(url)
			}
			c.awaitShares(test.before...)
			c.deploy(0, "flow slow\ncustomer q\nq")
			slow := c.nodes[0]
			self := slow.view.Load().self

			started := c.startSlowly(url, nodeLease+2*time.Second)
			test.change(c, url)
			if err := testenv.Await(t, "the slow start", started); err != nil {
				t.Fatalf("the slow start failed: %v", err)
			}
			c.awaitShares(test.after...)
			if now := slow.view.Load().self; now != self {
				t.Fatalf("node %d lost its lease, and joined again as %d", self, now)
			}
		})
	}
}

func (c *trio) join(url string) { c.nodes = append(c.nodes, openNode(c.T, url, Config{})) }

// startSlowly starts a run on the first node, and returns once the commit of that is under way.
func (c *trio) startSlowly(url string, takes time.Duration) <-chan error {
	testenv.Check(c, pgtest.Exec(url, fmt.Sprintf(
		`ALTER TABLE segno_runs ADD CONSTRAINT slowly CHECK (pg_sleep(%g) IS NOT NULL) NOT VALID`, takes.Seconds())))
	started, first := make(chan error, 1), c.nodes[0]
	go func() {
		_, err := first.Start(c.ctx, protocol.StartRequest{Flow: "slow"})
		started <- err
	}()
	testenv.Eventually(c, "the commit to be under way", func() bool {
		return pgtest.Exec(url, `DO $$ BEGIN
			ASSERT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep');
		END $$`) == nil
	})
	return started
}
