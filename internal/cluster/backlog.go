package cluster

import (
	"maps"
	"math"
	"sync"

	"github.com/segno-flow/segno/internal/store"
)

// backlog is the topics that one node has something for: queues with unclaimed work, and workers with news.
type backlog struct {
	lock    sync.RWMutex
	topics  map[string]int32 // with the rank of the most urgent task
	version uint64
	changed chan struct{} // made when someone waits
}

// Announcement is a backlog on its way to another node.
type Announcement struct {
	Node    store.NodeID
	Version uint64
	Topics  map[string]int32
}

func newBacklog() *backlog { return &backlog{topics: map[string]int32{}, version: 1} }

func (b *backlog) set(topic string, rank int32, waiting bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if waiting {
		b.topics[topic] = rank
	} else {
		delete(b.topics, topic)
	}
	b.version++
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// changedSince returns a channel that is closed once the version is another.
func (b *backlog) changedSince(version uint64) <-chan struct{} {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.version != version {
		already := make(chan struct{})
		close(already)
		return already
	}
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

func (b *backlog) announcement() Announcement {
	b.lock.RLock()
	defer b.lock.RUnlock()
	return Announcement{Version: b.version, Topics: maps.Clone(b.topics)}
}

// replace takes what another node has announced.
func (b *backlog) replace(topics map[string]int32) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.topics = topics
	b.version++
}

// noRank is the rank of no task at all.
const noRank = math.MaxInt32

// best returns the rank of the most urgent task among some topics.
func (b *backlog) best(topics ...string) (rank int32, version uint64) {
	b.lock.RLock()
	defer b.lock.RUnlock()
	rank = noRank
	for i := 0; len(b.topics) > 0 && i < len(topics); i++ {
		if found, has := b.topics[topics[i]]; has {
			rank = min(rank, found)
		}
	}
	return rank, b.version
}

// waiters are the work calls that wait on this node, by topic.
type waiters struct {
	lock    sync.Mutex
	byTopic map[string]map[chan struct{}]bool
}

func (w *waiters) add(topics []string) chan struct{} {
	signal := make(chan struct{}, 1)
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.byTopic == nil {
		w.byTopic = map[string]map[chan struct{}]bool{}
	}
	for _, topic := range topics {
		if w.byTopic[topic] == nil {
			w.byTopic[topic] = map[chan struct{}]bool{}
		}
		w.byTopic[topic][signal] = true
	}
	return signal
}

func (w *waiters) remove(topics []string, signal chan struct{}) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, topic := range topics {
		if delete(w.byTopic[topic], signal); len(w.byTopic[topic]) == 0 {
			delete(w.byTopic, topic)
		}
	}
}

func (w *waiters) wake(topics map[string]int32) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for topic := range topics {
		for signal := range w.byTopic[topic] {
			raise(signal)
		}
	}
}

// raise wakes the one who waits on a channel with room for one, now or when it next does.
func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// announce notes a change in this node's own backlog.
func (n *Node) announce(topic string, rank int32, waiting bool) {
	n.backlog.set(topic, rank, waiting)
	if waiting {
		n.heed(topic)
	}
}

// hear takes in another node's backlog.
func (n *Node) hear(theirs *backlog, topics map[string]int32) {
	theirs.replace(topics)
	n.waiters.wake(topics)
	for topic := range topics {
		n.heed(topic)
	}
}
