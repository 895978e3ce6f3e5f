package minheap

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

type number int

func (n number) Before(other number) bool { return n < other }

func TestPopsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var heap Heap[number]
		var sorted []number
		for _, n := range rapid.SliceOf(rapid.IntRange(-5, 20)).Draw(t, "pushes, and pops where negative") {
			if n >= 0 || len(sorted) == 0 {
				heap.Push(number(n))
				sorted = append(sorted, number(n))
				slices.Sort(sorted)
				continue
			}
			if got := heap.Pop(); got != sorted[0] {
				t.Fatalf("popped %d, want %d", got, sorted[0])
			}
			sorted = sorted[1:]
		}
	})
}
