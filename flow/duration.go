package flow

import (
	"strconv"
	"strings"
	"time"
)

// parseDuration reads Go's durations, with days in front.
func parseDuration(text string) (time.Duration, bool) {
	if text == "" || !isDigit(text[0]) || strings.ContainsAny(text, "+-") {
		return 0, false
	}
	var days time.Duration
	if count, rest, found := strings.Cut(text, "d"); found {
		hours, err := time.ParseDuration(count + "h")
		if err != nil || strings.Trim(count, "0123456789.") != "" || hours > maxDuration/24 {
			return 0, false
		}
		if days, text = 24*hours, rest; rest == "" {
			return days, true
		}
	}
	d, err := time.ParseDuration(text)
	return days + d, err == nil && d <= maxDuration-days
}

// FormatDuration writes a duration as flows do, like 1d12h. Stored flows depend on its spelling.
func FormatDuration(d time.Duration) string {
	if d <= 0 {
		return d.String()
	}
	var text string
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}, {1, "ns"}} {
		if d >= unit.size {
			text += strconv.FormatInt(int64(d/unit.size), 10) + unit.name
			d %= unit.size
		}
	}
	return text
}
