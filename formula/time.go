package formula

import (
	"math"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/segno-flow/segno/internal/duration"
)

const timeSteps = 10

// parseTime fixes the location, so that the machine's time zone plays no part.
func (r *evaluation) parseTime(text string) (time.Time, bool) {
	r.spend(timeSteps + len(text)/bytesPerStep)
	layout := time.RFC3339
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	t, err := time.ParseInLocation(layout, text, time.UTC)
	return t, err == nil
}

// time takes a time or its text, which is how payloads carry times.
func (r *evaluation) time(user string, v value) time.Time {
	switch v := r.open(v).(type) {
	case time.Time:
		return v
	case string:
		if t, ok := r.parseTime(v); ok {
			return t
		}
	}
	r.mismatch(user, `a time such as "2030-01-31T09:00:00Z" or "2030-01-31"`, v)
	return time.Time{}
}

// alignTimes reads a text as a time if the other value is one.
func (r *evaluation) alignTimes(a, b value) (value, value) {
	return r.timeBeside(a, b), r.timeBeside(b, a)
}

func (r *evaluation) timeBeside(v, other value) value {
	text, isText := v.(string)
	if _, besideTime := other.(time.Time); isText && besideTime {
		if t, ok := r.parseTime(text); ok {
			return t
		}
	}
	return v
}

func (r *evaluation) checkedTime(t time.Time) time.Time {
	if t.Year() < 0 || t.Year() > 9999 {
		r.fail("", "the year %d is outside 0 to 9999", t.Year())
	}
	return t
}

func now(c call) value {
	if c.now == nil && c.scope != nil {
		c.now = c.checkedTime(c.scope.Now().UTC())
	} else if c.now == nil {
		c.now = c.checkedTime(c.env.Now().UTC())
	}
	return c.now
}

// addMonths stays in the month that it reaches: 31 January and a month is the end of February.
func addMonths(c call) value {
	t, months := c.time(c.name, c.args[0]), c.whole(c.name, c.args[1])
	c.spend(timeSteps)
	first := c.checkedTime(t.AddDate(0, months, 1-t.Day()))
	return first.AddDate(0, 0, min(t.Day(), first.AddDate(0, 1, -1).Day())-1)
}

func timePart(part func(time.Time) int) func(call) value {
	return func(c call) value { return integer(part(c.time(c.name, c.args[0]))) }
}

func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

// toDuration takes Go's durations, and those of flows, which have days but no sign.
func toDuration(c call) value {
	text := c.textAt(0)
	c.spend(timeSteps + len(text))
	if d, err := time.ParseDuration(text); err == nil {
		c.checkDuration(d != math.MinInt64)
		return d
	}
	unsigned, negative := strings.CutPrefix(text, "-")
	d, ok := duration.Parse(unsigned)
	if !ok {
		c.mismatch(c.name, `a text such as "3d", "1h30m" or "45s", of at most 292 years`, text)
	}
	if negative {
		return -d
	}
	return d
}

func seconds(c call) value {
	return c.divide(integer(as[time.Duration](c.evaluation, c.name, c.args[0])), integer(time.Second))
}

func (r *evaluation) scaleDuration(d time.Duration, factor value) time.Duration {
	return r.durationOf(r.calculate("*", exact.Mul, integer(d), factor))
}

func (r *evaluation) addDurations(a, b time.Duration) time.Duration {
	return r.durationOf(r.calculate("+", exact.Add, integer(a), integer(b)))
}

func (r *evaluation) durationOf(nanos *number) time.Duration {
	var rounded apd.Decimal
	roundTo(&rounded, &nanos.decimal, 0, apd.RoundHalfEven)
	n, err := rounded.Int64()
	r.checkDuration(err == nil && n != math.MinInt64)
	return time.Duration(n)
}

func (r *evaluation) between(later, earlier time.Time) time.Duration {
	d := later.Sub(earlier)
	r.checkDuration(earlier.Add(d).Equal(later) && d != math.MinInt64)
	return d
}

func (r *evaluation) checkDuration(fits bool) {
	if !fits {
		r.fail("", "a duration is over the limit of 292 years")
	}
}
