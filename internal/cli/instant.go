package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Instant is a time as people type it: RFC 3339, a local date with or without the time of day, or an age such as
// 90m or 7d.
type Instant struct{ Time time.Time }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (i *Instant) UnmarshalText(text []byte) (err error) {
	i.Time, err = parseInstant(string(text), time.Now())
	return err
}

func parseInstant(text string, now time.Time) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{"2006-01-02 15:04:05Z07:00", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write it like 2030-01-31, 2030-01-31T09:00:00Z, or 90m or 7d for that long ago", text)
}
