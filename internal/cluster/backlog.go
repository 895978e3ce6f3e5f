package cluster

import (
	"maps"
	"slices"
	"sync"
)

// backlog is the topics that one node has something for: queues with unclaimed work, and workers with news.
type backlog struct {
	lock    sync.RWMutex
	topics  map[string]bool
	version uint64
	changed chan struct{} // made when someone waits
}

// Announcement is a backlog on its way to another node.
type Announcement struct {
	Version uint64
	Topics  []string
}

func newBacklog() *backlog { return &backlog{topics: map[string]bool{}, version: 1} }

func (b *backlog) set(topic string, waiting bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if waiting {
		b.topics[topic] = true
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
	return Announcement{b.version, slices.Collect(maps.Keys(b.topics))}
}

// replace takes what another node has announced.
func (b *backlog) replace(topics []string) {
	b.lock.Lock()
	defer b.lock.Unlock()
	clear(b.topics)
	for _, topic := range topics {
		b.topics[topic] = true
	}
	b.version++
}

func (b *backlog) has(topics []string) (version uint64, found bool) {
	b.lock.RLock()
	defer b.lock.RUnlock()
	return b.version, len(b.topics) > 0 && slices.ContainsFunc(topics, func(topic string) bool { return b.topics[topic] })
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

func (w *waiters) wake(topics []string) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, topic := range topics {
		for signal := range w.byTopic[topic] {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	}
}
