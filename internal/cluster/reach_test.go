package cluster

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/pgtest"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

func TestANodeThatNoneCanReachStandsAside(t *testing.T) {
	t.Parallel()
	server := pgtest.Use(t, pgtest.Open)
	// begin starts nodes, each behind a door of its own.
	begin := func(t *testing.T, hidden ...bool) (c trio, doors []*door) {
		t.Parallel()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		t.Cleanup(cancel)
		c, url := trio{T: t, ctx: ctx}, server.Database(t)
		for _, hide := range hidden {
			d := newDoor(t, !hide)
			n := openNode(t, url, Config{Address: d.Addr().String()})
			go d.leadTo(n.server.listener.Addr().String())
			c.nodes, doors = append(c.nodes, n), append(doors, d)
		}
		for _, n := range c.nodes { // which spares the test most of the wait
			_ = n.keepPlace(ctx) // so that it knows of the others
			n.turn.Lock()
			n.steady = time.Now().Add(-unreachedLimit * 4 / 5)
			n.called.Store(new(n.steady))
			n.turn.Unlock()
		}
		return c, doors
	}
	t.Run("until it can be reached again", func(t *testing.T) {
		c, doors := begin(t, true, false)
		c.awaitShares(0, 256)
		c.keyedRunsStartOn(c.nodes...)
		doors[0].open.Store(true)
		c.awaitShares(128, 128)
	})
	t.Run("but one stays where none reaches any other", func(t *testing.T) {
		c, _ := begin(t, true, true, true)
		c.awaitShares(256, 0, 0)
		c.keyedRunsStartOn(c.nodes[0])
		if c.nodes[1].Ready(c.ctx) == nil {
			t.Error("a node that can serve no request calls itself ready")
		}
	})
}

func (c trio) keyedRunsStartOn(nodes ...*Node) {
	c.deploy(0, "flow keyed\ncustomer t\nt")
	for _, n := range nodes {
		for _, key := range "abcdefgh" {
			testenv.Must(n.Start(c.ctx, protocol.StartRequest{Flow: "keyed", Key: string(key)}))
		}
		if err := n.Ready(c.ctx); err != nil {
			c.Error(err)
		}
	}
}

// door passes connections on while it is open.
type door struct {
	net.Listener
	open atomic.Bool
}

func newDoor(t *testing.T, open bool) *door {
	d := &door{Listener: testenv.Must(net.Listen("tcp", "127.0.0.1:0"))}
	d.open.Store(open)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func (d *door) leadTo(address string) {
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	for near, err := d.Accept(); err == nil; near, err = d.Accept() {
		if !d.open.Load() {
			_ = near.Close()
		} else if far, err := net.Dial("tcp", address); err == nil {
			go pass(near, far)
			go pass(far, near)
		}
	}
}
