package throttle

import (
	"testing"
	"time"
)

func TestARefusedActionCountsAgainstNoLimitAndIdleKeysAreForgotten(t *testing.T) {
	var limits Throttle[string]
	now := time.Now()
	expect := func(key string, want time.Duration) {
		t.Helper()
		got := limits.Take(now, Limit[string]{"all", 2, time.Second}, Limit[string]{key, 1, time.Minute})
		if got.Round(time.Millisecond) != want {
			t.Fatalf("%s has to wait %v, not %v", key, got, want)
		}
	}
	expect("a", 0)
	expect("a", time.Minute)
	expect("b", 0)
	expect("c", time.Second)
	now = now.Add(2 * time.Minute)
	if expect("a", 0); len(limits.limiters) != 2 {
		t.Errorf("%d keys are remembered", len(limits.limiters))
	}
}
