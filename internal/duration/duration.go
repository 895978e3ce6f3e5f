// Package duration reads lengths of time as flows, flags and requests write them.
package duration

import (
	"math"
	"strings"
	"time"
)

// Parse reads Go's durations, with days in front and no sign.
func Parse(text string) (time.Duration, bool) {
	if text == "" || text[0] < '0' || text[0] > '9' || strings.ContainsAny(text, "+-") {
		return 0, false
	}
	var days time.Duration
	if count, rest, found := strings.Cut(text, "d"); found {
		hours, err := time.ParseDuration(count + "h")
		if err != nil || strings.Trim(count, "0123456789.") != "" || hours > math.MaxInt64/24 {
			return 0, false
		}
		if days, text = 24*hours, rest; rest == "" {
			return days, true
		}
	}
	d, err := time.ParseDuration(text)
	return days + d, err == nil && d <= math.MaxInt64-days
}
