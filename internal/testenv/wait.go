package testenv

import (
	"os"
	"strings"
	"testing"
	"time"
)

// UnderRace reports whether the programs that tests build have the race detector, which makes them ten times as slow and large.
var UnderRace = strings.Contains(os.Getenv("GOFLAGS"), "-race")

// Patience is how long a test waits for what should take moments, on a busy machine.
var Patience = func() time.Duration {
	if UnderRace {
		return 5 * time.Minute
	}
	return time.Minute
}()

// Await receives from a channel, or fails the test.
func Await[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("waited %s for %s", Patience, what)
	}
	return value
}

// Eventually polls for a state that gives no signal. The longer it has waited, the less often it asks.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); {
		waited := time.Since(began)
		if waited > Patience {
			t.Fatalf("waited %s for %s", Patience, what)
		}
		time.Sleep(min(max(waited/20, 10*time.Millisecond), 100*time.Millisecond))
	}
}
