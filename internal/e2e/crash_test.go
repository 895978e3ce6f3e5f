package e2e

import (
	"math/rand/v2"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
)

// underLoad disturbs one node after another while a load runs, and then audits what the load was promised.
func underLoad(t *testing.T, times int, disturb func(*node)) {
	if testenv.Long() {
		times *= 10
	}
	l := newLoad(t)
	s := startSystem(t, l.serveArgs()...)
	l.start(s.api)
	for i := range times {
		l.awaitProgress(20 + rand.IntN(300))
		disturb(s.nodes[i%len(s.nodes)])
	}
	l.awaitProgress(10)
	l.finish()
}

func TestKillsUnderLoadLoseNothing(t *testing.T) {
	underLoad(t, 12, func(n *node) {
		n.kill()
		n.start()
	})
}

func TestStopsUnderLoadLoseNothing(t *testing.T) {
	underLoad(t, 3, func(n *node) {
		n.stop()
		n.start()
	})
}
