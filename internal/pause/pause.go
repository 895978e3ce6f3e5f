// Package pause decides how long to wait before asking again, and waits.
package pause

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 3 * time.Second
)

// Backoff returns the jittered pause that follows the given number of earlier pauses.
func Backoff(earlier int) time.Duration {
	full := min(firstBackoff<<min(earlier, 8), maxBackoff)
	return full/2 + rand.N(full/2)
}

// RetryAfter reads a Retry-After header, in seconds or as a date. It is zero without a usable one.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// For waits for d, and reports false if ctx ends first.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
