package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/rpc"
	"slices"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/pgtest"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/postgres"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

// trio is three nodes on one database.
type trio struct {
	*testing.T
	ctx   context.Context
	nodes []*Node
}

func openNode(t *testing.T, url string, config Config) *Node {
	st := testenv.Must(postgres.Open(t.Context(), url))
	n := testenv.Must(Open(t.Context(), st, config))
	t.Cleanup(func() { _, _ = n.Close(), st.Close() })
	return n
}

func TestThreeNodes(t *testing.T) {
	url := pgtest.Use(t, pgtest.Open).Database(t)
	var nodes []*Node
	for range 3 {
		nodes = append(nodes, openNode(t, url, Config{Engine: engine.Config{Lease: time.Hour}}))
	}
	for _, test := range []struct {
		name string
		run  func(trio)
	}{
		{"share the shards evenly", func(c trio) { c.awaitShares(86, 85, 85) }},
		{"start one run for a key, of the version deployed last", trio.keysAndDeploys},
		{"pass on commands, refusals and waits", trio.commands},
		{"wake a worker for work on another node", trio.wakesWorkers},
		{"let no node's work starve", trio.fairness},
		{"give a repeated request its claims on any node", trio.repeats},
		{"tell a waiting worker of a cancellation on another node", trio.news},
		{"keep records, each with one owner", trio.records},
		{"refuse a caller without the store's secret", trio.strangers},
		{"send nothing to an address at which another node answers", trio.wrongAddress},
		{"hand over, and go on serving", trio.handOver},
	} {
		t.Run(test.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			test.run(trio{t, ctx, nodes})
		})
	}
}

func (c trio) awaitShares(shares ...int) {
	for _, n := range c.nodes {
		for {
			v := n.view.Load()
			if slices.EqualFunc(v.members, shares, func(m *member, share int) bool { return m.owns == share }) {
				break
			}
			select {
			case <-v.changed:
			case <-c.ctx.Done():
				c.Fatalf("the shards were never spread as %v: %v", shares, v.roster.Owners)
			}
		}
	}
}

func (c trio) deploy(on int, source string) {
	testenv.Must(c.nodes[on].Deploy(c.ctx, protocol.DeployRequest{Source: source}))
}

func (c trio) start(on int, flow string) protocol.RunID {
	return testenv.Must(c.nodes[on].Start(c.ctx, protocol.StartRequest{Flow: flow})).ID
}

func (c trio) work(on int, req protocol.WorkRequest) *protocol.WorkResponse {
	return testenv.Must(c.nodes[on].Work(c.ctx, req))
}

func poll(queue string, most int) protocol.WorkRequest {
	return protocol.WorkRequest{Worker: queue, Queues: []string{queue}, Max: most, Wait: protocol.Duration(time.Hour)}
}

func (c trio) keysAndDeploys() {
	for i := range 12 {
		c.deploy(i%3, fmt.Sprintf("flow keyed\ncustomer t%d\nt%[1]d", i))
		req := protocol.StartRequest{Flow: "keyed", Key: fmt.Sprint("order ", i)}
		runs := make(chan *protocol.Run)
		for _, n := range c.nodes {
			go func() { runs <- testenv.Must(n.Start(c.ctx, req)) }()
		}
		if a, b, d := <-runs, <-runs, <-runs; a.ID != b.ID || a.ID != d.ID || a.Version != i+1 {
			c.Fatalf("after deploy %d, one key gave %+v, %+v and %+v", i+1, a.RunSummary, b.RunSummary, d.RunSummary)
		}
	}
}

func (c trio) commands() {
	c.deploy(0, "flow ask\ncustomer q(form = {n: number})\nq")
	id := c.start(0, "ask")
	ended := make(chan *protocol.Run)
	go func() { ended <- testenv.Must(c.nodes[1].Run(c.ctx, id, time.Hour)) }()

	ctx := protocol.WithActor(c.ctx, "the caller")
	_, err := c.nodes[2].Complete(ctx, protocol.CompleteRequest{Run: id, Task: "q", Output: []byte(`{"n": "x"}`)})
	if refusal, _ := errors.AsType[*protocol.Error](err); !errors.Is(err, protocol.Invalid) || len(refusal.Errors) != 1 {
		c.Fatalf("a bad answer gave %#v", err)
	}
	testenv.Must(c.nodes[2].Complete(ctx, protocol.CompleteRequest{Run: id, Task: "q", Output: []byte(`{"n":0.10}`)}))
	if run := <-ended; run.Status != protocol.Completed || string(run.Output) != `{"n":0.10}` {
		c.Fatalf("the wait ended with %+v", run)
	}
	if done := testenv.Must(c.nodes[1].History(c.ctx, protocol.HistoryRequest{Run: id})).Events[2]; done.Actor != "the caller" {
		c.Fatalf("the history has %+v", done)
	}
}

func (c trio) wakesWorkers() {
	c.deploy(0, "flow wake\nworker wake(retries = 0)\nwake")
	for on := range c.nodes {
		claimed := make(chan *protocol.WorkResponse)
		go func() { claimed <- c.work(0, poll("wake", 5)) }()
		id := c.start(on, "wake")
		tasks := (<-claimed).Tasks
		if len(tasks) != 1 || tasks[0].Run != id {
			c.Fatalf("for a run on node %d the worker got %+v", on, tasks)
		}
		// An error with nothing in it must not turn into a success on its way.
		c.work((on+1)%3, protocol.WorkRequest{Results: []protocol.Result{{Token: tasks[0].Token, Error: &protocol.Failure{}}}})
		if status := testenv.Must(c.nodes[0].Run(c.ctx, id, 0)).Status; status != protocol.Failed {
			c.Fatalf("the run is %s", status)
		}
	}
}

// fairness keeps the worker's own node busy for ever, one task at a time.
func (c trio) fairness() {
	c.deploy(0, "flow fair\nworker fair\nfair")
	waiting := []protocol.RunID{c.start(1, "fair"), c.start(2, "fair")}
	req := poll("fair", 1)
	for calls := 0; len(waiting) > 0; calls++ {
		if calls == 200 {
			c.Fatalf("the runs %v starve", waiting)
		}
		c.start(0, "fair")
		tasks := c.work(0, req).Tasks
		if len(tasks) != 1 {
			c.Fatalf("asked for one task, and got %d", len(tasks))
		}
		waiting = slices.DeleteFunc(waiting, func(id protocol.RunID) bool { return id == tasks[0].Run })
		req.Results = []protocol.Result{{Token: tasks[0].Token}}
	}
}

func (c trio) repeats() {
	c.deploy(0, "flow again\nworker again\nagain")
	for i := range 30 {
		c.start(i%3, "again")
	}
	tokens := func(on int, request string) (tokens []string) {
		req := poll("again", 4)
		req.Request = request
		for _, task := range c.work(on, req).Tasks {
			tokens = append(tokens, task.Token)
		}
		return slices.Sorted(slices.Values(tokens))
	}
	for _, request := range []string{"soon after shards moved", "long after"} {
		first := tokens(0, request)
		for on := range c.nodes {
			if again := tokens(on, request); len(first) == 0 || !slices.Equal(again, first) {
				c.Fatalf("%s: first %v, and on node %d %v", request, first, on, again)
			}
		}
		for _, n := range c.nodes {
			aged := *n.view.Load()
			aged.since = aged.since.Add(-2 * time.Hour)
			n.view.Store(&aged)
		}
	}
	if fresh := (&workCall{node: c.nodes[0], req: protocol.WorkRequest{Worker: "again", Request: "new"}}); !fresh.isNew(c.ctx) {
		c.Fatal("a new request would be passed to all nodes")
	}
}

func (c trio) news() {
	c.deploy(0, "flow news\nworker news\nnews")
	id := c.start(1, "news")
	token := c.work(0, poll("news", 1)).Tasks[0].Token
	heard := make(chan *protocol.WorkResponse)
	go func() { heard <- c.work(0, poll("news", 1)) }()
	testenv.Must(c.nodes[2].Cancel(c.ctx, id))
	if stale := (<-heard).Stale; !slices.Equal(stale, []string{token}) {
		c.Fatalf("stale is %v", stale)
	}
}

func (c trio) strangers() {
	stranger := testenv.Must(sharedIdentity([]byte("another store's secret")))
	stranger.InsecureSkipVerify = true
	anonymous := &tls.Config{InsecureSkipVerify: true}
	for config, admitted := range map[*tls.Config]bool{c.nodes[1].tls: true, stranger: false, anonymous: false} {
		conn, err := tls.Dial("tcp", c.nodes[0].address, config)
		if err == nil {
			client := rpc.NewClient(conn)
			err = client.Call("Peer.Backlog", uint64(0), new(Announcement))
			_ = client.Close()
		}
		if (err == nil) != admitted {
			c.Errorf("admitted should be %t, and the call gave %v", admitted, err)
		}
	}
}

func (c trio) wrongAddress() {
	meant := c.nodes[1].view.Load().self
	for address, want := range map[string]error{c.nodes[1].address: nil, c.nodes[0].address: errUnsent} {
		p := c.nodes[0].connect(store.Node{ID: meant, Address: address}, newBacklog())
		if err := p.call(c.ctx, "Peer.Poke", true, new(bool)); !errors.Is(err, want) {
			c.Errorf("a call gave %v, want %v", err, want)
		}
		p.close()
	}
}

func (c trio) handOver() {
	c.deploy(0, "flow over\nworker over\nover")
	id := c.start(0, "over")
	token := c.work(0, poll("over", 1)).Tasks[0].Token
	ended := make(chan *protocol.Run)
	go func() { ended <- testenv.Must(c.nodes[1].Run(c.ctx, id, time.Hour)) }()
	c.nodes[0].HandOver(c.ctx)
	if stale := c.work(0, protocol.WorkRequest{Results: []protocol.Result{{Token: token}}}).Stale; len(stale) > 0 {
		c.Fatal("the claim did not outlast the hand-over")
	}
	if run := <-ended; run.Status != protocol.Completed {
		c.Fatalf("the wait ended with %+v", run)
	}
	c.awaitShares(0, 128, 128)
	c.start(0, "over")
}
