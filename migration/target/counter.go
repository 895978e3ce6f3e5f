package target

import "sync"

// Counter reserves ids for a target that has no sequences, and that one process writes. The zero value is ready.
type Counter struct {
	mu   sync.Mutex
	last map[string]int64
}

// Reserve returns the next n ids of a table. The first time, it asks for the highest that is in use.
func (c *Counter) Reserve(table string, n int, highest func() (int64, error)) (ids []int64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last, known := c.last[table]
	if !known {
		if last, err = highest(); err != nil {
			return nil, err
		}
	}
	for range n {
		last++
		ids = append(ids, last)
	}
	if c.last == nil {
		c.last = map[string]int64{}
	}
	c.last[table] = last
	return ids, nil
}
