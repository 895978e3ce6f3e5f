package flow

import (
	"strconv"
	"time"

	"github.com/segno-flow/segno/internal/duration"
)

func parseDuration(text string) (time.Duration, bool) {
	d, ok := duration.Parse(text)
	return d, ok && d <= maxDuration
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
