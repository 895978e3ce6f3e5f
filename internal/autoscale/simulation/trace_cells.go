package simulation

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// calendars are the orders in which people write a date. A column keeps to one.
var calendars = [][]string{
	{"2006-1-2", "2006/1/2", "2006.1.2", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"},
	{"2/1/2006", "2.1.2006", "2-1-2006", "2/1/06", "2.1.06"},
	{"1/2/2006", "1-2-2006", "1/2/06"},
}

var clocks = []string{
	" 15:04:05", "T15:04:05Z07:00", "T15:04:05", " 15:04", "T15:04", "T15:04Z07:00", "", " 3:04:05 PM", " 3:04 PM", ", 3:04:05 PM", ", 15:04:05",
	" 15:04:05Z07:00", " 15:04:05Z07", "T15:04:05Z0700", " 15:04:05 Z0700", " 15:04:05 UTC",
}

// timeReader reads the times of one calendar.
type timeReader struct {
	dates  []string
	layout string // that fitted last
}

func (r *timeReader) read(text string) (time.Time, bool) {
	if number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil {
		return numberedTime(number)
	}
	text = strings.ToUpper(text)
	if t, err := time.ParseInLocation(r.layout, text, time.UTC); err == nil && r.layout != "" {
		return t, true
	}
	for _, date := range r.dates {
		for _, clock := range clocks {
			if t, err := time.ParseInLocation(date+clock, text, time.UTC); err == nil {
				r.layout = date + clock
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// numberedTime reads a spreadsheet's days, or Unix time in seconds or milliseconds. Their ranges don't overlap.
func numberedTime(number float64) (time.Time, bool) {
	const unixEpochInDays = 25569
	switch {
	case number > unixEpochInDays && number < 1e5:
		return time.Unix(int64(math.Round((number-unixEpochInDays)*24*60*60)), 0).UTC(), true
	case number > 1e8 && number < 1e10:
		return time.UnixMilli(int64(number * 1000)).UTC(), true
	case number > 1e11 && number < 1e13:
		return time.UnixMilli(int64(number)).UTC(), true
	}
	return time.Time{}, false
}

func isTime(text string) bool {
	_, ok := (&timeReader{dates: slices.Concat(calendars...)}).read(text)
	return ok
}

// parseTimes takes the calendar that fits every cell. If day and month could be either way round, it takes the way
// that puts the rows closest together: the other would leave a month between days.
func parseTimes(cells []cell) (best []time.Time, err error) {
	span := func(times []time.Time) time.Duration {
		return slices.MaxFunc(times, time.Time.Compare).Sub(slices.MinFunc(times, time.Time.Compare))
	}
	furthest := 0
	for _, dates := range calendars {
		reader, times := timeReader{dates: dates}, make([]time.Time, 0, len(cells))
		for _, c := range cells {
			t, ok := reader.read(c.text)
			if !ok {
				break
			}
			times = append(times, t)
		}
		if furthest = max(furthest, len(times)); len(times) == len(cells) && (best == nil || span(times) < span(best)) {
			best = times
		}
	}
	if best == nil {
		return nil, cells[furthest].errorf("is not a time, or not in the form of the rows before: write it like 2026-03-01 08:00:00")
	}
	return best, nil
}

// notation is a way to write numbers.
type notation struct {
	form  *regexp.Regexp
	plain *strings.Replacer
}

var (
	decimalPoint = notation{
		regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}([, '’]\d{2,3})*[, '’]\d{3})(\.\d*)?([eE][-+]?\d+)?$`), strings.NewReplacer(",", "", " ", "", "'", "", "’", ""),
	}
	decimalComma = notation{
		regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}([. ]\d{3})+)(,\d*)?([eE][-+]?\d+)?$`), strings.NewReplacer(".", "", " ", "", ",", "."),
	}
)

// read returns the numbers up to the first cell that isn't one.
func (n notation) read(cells []cell) (values []float64) {
	for _, c := range cells {
		value, err := strconv.ParseFloat(n.plain.Replace(c.text), 64)
		if err != nil || value > 1e30 || !n.form.MatchString(c.text) {
			break
		}
		values = append(values, value)
	}
	return values
}

// parseValues takes the notation that fits every cell. Where commas part the fields, a point is a decimal one.
func parseValues(cells []cell, separator rune) ([]float64, error) {
	byPoint, byComma := decimalPoint.read(cells), decimalComma.read(cells)
	switch {
	case len(byPoint) < len(cells) && len(byComma) < len(cells):
		return nil, cells[max(len(byPoint), len(byComma))].errorf("is not a number of 0 or more, or not in the form of the rows before")
	case len(byPoint) < len(cells):
		return byComma, nil
	case len(byComma) == len(cells) && separator != ',':
		for i, c := range cells {
			if byPoint[i] != byComma[i] {
				return nil, c.errorf("could be %v or %v: save the values without thousands separators, or with commas between the fields", byPoint[i], byComma[i])
			}
		}
	}
	return byPoint, nil
}
