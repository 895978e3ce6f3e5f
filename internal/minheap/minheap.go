// Package minheap is a priority queue of values, without the allocation per item that container/heap costs.
package minheap

// Heap keeps the item that sorts first on top. The zero Heap is empty.
type Heap[T interface{ Before(T) bool }] []T

// Push adds an item.
func (h *Heap[T]) Push(item T) {
	*h = append(*h, item)
	items := *h
	for i := len(items) - 1; i > 0; {
		parent := (i - 1) / 2
		if !items[i].Before(items[parent]) {
			return
		}
		items[i], items[parent] = items[parent], items[i]
		i = parent
	}
}

// Pop removes and returns the top item, which is (*h)[0].
func (h *Heap[T]) Pop() T {
	items := *h
	top, last := items[0], len(items)-1
	items[0] = items[last]
	clear(items[last:])
	items = items[:last]
	*h = items
	for i := 0; ; {
		child := 2*i + 1
		if child+1 < last && items[child+1].Before(items[child]) {
			child++
		}
		if child >= last || !items[child].Before(items[i]) {
			return top
		}
		items[i], items[child] = items[child], items[i]
		i = child
	}
}
