package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/protocol"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestTicks(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"a time that the clocks jump over comes at the jump", "30 2 * * *", "Europe/Rome", "2030-03-30T00:00:00Z",
			"2030-03-30T02:30:00+01:00 2030-03-31T03:00:00+02:00 2030-04-01T02:30:00+02:00"},
		{"several in the gap are one", "0,30 2,3 * * *", "Europe/Rome", "2030-03-31T00:00:00Z",
			"2030-03-31T03:00:00+02:00 2030-03-31T03:30:00+02:00"},
		{"a time that is repeated comes once", "30 1 * * *", "America/New_York", "2030-11-03T00:00:00Z",
			"2030-11-03T01:30:00-04:00 2030-11-04T01:30:00-05:00"},
		{"also seen from within the repeat", "30 1 * * *", "America/New_York", "2030-11-03T01:10:00-05:00", "2030-11-04T01:30:00-05:00"},
		{"every hour goes on through the repeat", "30 * * * *", "America/New_York", "2030-11-03T01:00:00-04:00",
			"2030-11-03T01:30:00-04:00 2030-11-03T01:30:00-05:00 2030-11-03T02:30:00-05:00"},
		{"and over the gap", "30 * * * *", "Europe/Rome", "2030-03-31T01:00:00+01:00", "2030-03-31T01:30:00+01:00 2030-03-31T03:30:00+02:00"},
		{"a day without midnight", "@Daily", "America/Sao_Paulo", "2018-11-03T12:00:00Z", "2018-11-04T01:00:00-02:00 2018-11-05T00:00:00-02:00"},
		{"a jump of half an hour", "15 2 * * *", "Australia/Lord_Howe", "2030-10-05T00:00:00Z", "2030-10-06T02:30:00+11:00 2030-10-07T02:15:00+11:00"},
		{"the end of a leap year", "0 9 * * *", "Europe/Rome", "2040-12-30T12:00:00Z", "2040-12-31T09:00:00+01:00 2041-01-01T09:00:00+01:00"},
		{"29 February", "0 0 29 2 *", "Europe/Rome", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00+01:00"},
		{"a day or a weekday, as in cron", "0 0 13 * fri", "UTC", "2030-01-10T00:00:00Z", "2030-01-11T00:00:00Z 2030-01-13T00:00:00Z"},
		{"the last day", "\t0  18 L * *\r\n", "UTC", "2030-02-01T00:00:00Z", "2030-02-28T18:00:00Z"},
		{"seconds", "*/20 * * * * *", "UTC", "2030-01-01T00:00:00.5Z", "2030-01-01T00:00:20Z 2030-01-01T00:00:40Z"},
		{"an interval", "@every 90m", "Asia/Kolkata", "2030-01-01T00:00:00Z", "2030-01-01T07:00:00+05:30 2030-01-01T08:30:00+05:30"},
	} {
		ticks, err := newCalendar(c.cron, c.zone)
		if err != nil {
			t.Fatal(c.name, err)
		}
		var got []string
		for _, tick := range ticks.upcoming(at(t, c.after), len(strings.Fields(c.want))) {
			got = append(got, tick.Format(time.RFC3339))
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestADailyTimeComesOnceADay(t *testing.T) {
	for _, zone := range []string{"Europe/London", "Europe/Dublin", "America/Santiago", "America/Havana", "Africa/Casablanca", "Pacific/Chatham"} {
		for _, expression := range []string{"0 0 * * *", "30 0 * * *", "0 1 * * *", "0 2 * * *", "50 2 * * *", "0 3 * * *", "30 23 * * *"} {
			ticks, err := newCalendar(expression, zone)
			if err != nil {
				t.Fatal(err)
			}
			days := ticks.upcoming(at(t, "2039-06-01T12:00:00Z"), 800)
			for i := 1; i < len(days); i++ {
				if days[i].Day() != days[i-1].Add(time.Duration(36-days[i-1].Hour())*time.Hour).Day() {
					t.Fatalf("%q in %s goes from %v to %v", expression, zone, days[i-1], days[i])
				}
			}
		}
	}
}

func TestBadSpecsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*protocol.ScheduleSpec){
		"can't name a schedule":    func(s *protocol.ScheduleSpec) { s.Name = "a/b" },
		"not a cron expression":    func(s *protocol.ScheduleSpec) { s.Cron = "61 * * * *" },
		"no date fits":             func(s *protocol.ScheduleSpec) { s.Cron = "0 0 30 2 *" },
		"has no times":             func(s *protocol.ScheduleSpec) { s.Cron = "@manual" },
		"whole seconds":            func(s *protocol.ScheduleSpec) { s.Cron = "@every 1500ms" },
		"names a time zone":        func(s *protocol.ScheduleSpec) { s.Cron = "CRON_TZ=Europe/Rome 0 9 * * *" },
		`no time zone "Local"`:     func(s *protocol.ScheduleSpec) { s.TimeZone = "Local" },
		`no time zone "Rome"`:      func(s *protocol.ScheduleSpec) { s.TimeZone = "Rome" },
		"overlap is":               func(s *protocol.ScheduleSpec) { s.Overlap = "queue" },
		"missed is":                func(s *protocol.ScheduleSpec) { s.Missed = "none" },
		"flow is missing":          func(s *protocol.ScheduleSpec) { s.Flow = "" },
		"not valid JSON":           func(s *protocol.ScheduleSpec) { s.Input = protocol.JSON("{a") },
		"must be a JSON object":    func(s *protocol.ScheduleSpec) { s.Input, s.TimeField = protocol.JSON("[1]"), "at" },
		`has a field "at" already`: func(s *protocol.ScheduleSpec) { s.Input, s.TimeField = protocol.JSON(`{"at": 1}`), "at" },
		"is the schedule's name":   func(s *protocol.ScheduleSpec) { s.Labels = protocol.Labels{"schedule": "x"} },
	} {
		spec := protocol.ScheduleSpec{Name: "nightly", Flow: "job", Cron: "@daily"}
		change(&spec)
		if _, err := checked(spec, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
