package metrics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/protocol"
)

type countedNode struct {
	queues []protocol.Queue
	err    error
	asked  int
}

func (n *countedNode) Queues(context.Context, ...string) ([]protocol.Queue, error) {
	n.asked++
	return n.queues, n.err
}

func (n *countedNode) ShardsOwned() int { return 7 }

func expect(t *testing.T, m *Metrics, lines ...string) (page string) {
	t.Helper()
	answer := httptest.NewRecorder()
	m.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range lines {
		if !strings.Contains(answer.Body.String(), "\n"+line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	return answer.Body.String()
}

func TestNamesPastTheLimitsShareOneLabelAndAreStillCounted(t *testing.T) {
	m, node := New(slog.New(slog.DiscardHandler)), &countedNode{}
	m.Watch(node)
	for i := range 1200 {
		name := fmt.Sprint("n", i)
		m.Happened([]engine.Fact{{Kind: engine.RunStarted, Flow: name}, {Kind: engine.AttemptStarted, Flow: "f", Queue: name}})
		node.queues = append(node.queues, protocol.Queue{Name: name, Backlog: 1 + i/700})
	}
	page := expect(t, m, `segno_runs_started_total{flow="@other"} 700`, `segno_attempts_total{flow="@other",queue="@other"} 200`,
		`segno_queue_backlog{queue="@other"} 700`, `segno_queue_backlog{queue="n1199"} 2`)
	for name, want := range map[string]int{"segno_runs_started_total{": 501, "segno_attempts_total{": 1001, "segno_queue_backlog{": 501} {
		if got := strings.Count(page, name); got != want {
			t.Errorf("%s has %d series", name, got)
		}
	}
}

func TestQueuesAreCountedOnceASecond(t *testing.T) {
	node, now := &countedNode{}, time.Now()
	c := &queueCollector{node: node, now: func() time.Time { return now }}
	for range 25 {
		_, _ = c.latest()
		now = now.Add(100 * time.Millisecond)
	}
	if node.asked != 3 {
		t.Errorf("in two and a half seconds they were counted %d times", node.asked)
	}
}

func TestWithTheStoreDownTheOtherFiguresAreServed(t *testing.T) {
	m, down := New(slog.New(slog.DiscardHandler)), errors.New("disk full")
	m.Watch(&countedNode{err: down})
	m.Committed(time.Second, 5, nil)
	m.Committed(time.Minute, 9, down)
	expect(t, m, "segno_commit_failures_total 1", "segno_commit_runs_sum 5", "segno_commit_duration_seconds_sum 1", "segno_shards_owned 7")
}
