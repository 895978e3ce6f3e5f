package formula

import (
	"regexp"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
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

// Go's durations stop at hours, so days are split off first.
var leadingDays = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?)d([0-9].*)?$`)

func duration(c call) value {
	text := c.text(c.name, c.args[0])
	c.spend(timeSteps + len(text))
	parse := func(part string) time.Duration {
		d, err := time.ParseDuration(part)
		if err != nil {
			c.mismatch(c.name, `a text such as "3d", "1h30m" or "45s", of at most 292 years`, text)
		}
		return d
	}
	unsigned, negative := strings.CutPrefix(text, "-")
	parts := leadingDays.FindStringSubmatch(unsigned)
	if parts == nil {
		return parse(text)
	}
	total := c.scaleDuration(parse(parts[1]+"h"), integer(24))
	if parts[2] != "" {
		total = c.combineDurations(exact.Add, total, parse(parts[2]))
	}
	if negative {
		return -total
	}
	return total
}

func nanoseconds(d time.Duration) *number {
	n := &number{parsed: true}
	n.decimal.SetInt64(int64(d))
	return n
}

func seconds(c call) value {
	return c.divide(nanoseconds(as[time.Duration](c.evaluation, c.name, c.args[0])), nanoseconds(time.Second))
}

func (r *evaluation) scaleDuration(d time.Duration, factor value) time.Duration {
	return r.durationOf(r.calculate("*", exact.Mul, nanoseconds(d), factor))
}

func (r *evaluation) combineDurations(operation decimalOperation, a, b time.Duration) time.Duration {
	return r.durationOf(r.calculate("duration", operation, nanoseconds(a), nanoseconds(b)))
}

func (r *evaluation) durationOf(nanos *number) time.Duration {
	var rounded apd.Decimal
	roundTo(&rounded, &nanos.decimal, 0, apd.RoundHalfEven)
	n, err := rounded.Int64()
	r.checkDuration(err == nil && n != -1<<63)
	return time.Duration(n)
}

func (r *evaluation) between(later, earlier time.Time) time.Duration {
	d := later.Sub(earlier)
	r.checkDuration(earlier.Add(d).Equal(later) && d != -1<<63)
	return d
}

func (r *evaluation) checkDuration(fits bool) {
	if !fits {
		r.fail("", "a duration is over the limit of 292 years")
	}
}
