package worker

import (
	"slices"
	"testing"

	"github.com/segno-flow/segno/protocol"
)

func TestABatchFitsOneCall(t *testing.T) {
	largest := protocol.Result{Output: make(protocol.JSON, protocol.MaxPayload)}
	if n := batchLength(slices.Repeat([]protocol.Result{largest}, 64)); n < 2 || n*protocol.MaxPayload >= protocol.MaxWorkBody {
		t.Errorf("a batch has %d of the largest outputs", n)
	}
	if n := batchLength([]protocol.Result{{Output: make(protocol.JSON, maxBatchBytes)}, {}}); n != 1 {
		t.Errorf("an oversized output goes in a batch of %d", n)
	}
	if n := batchLength(make([]protocol.Result, 500)); n != 500 {
		t.Errorf("500 small results make a batch of %d", n)
	}
}
