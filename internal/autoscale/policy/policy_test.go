package policy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/segno-flow/segno/internal/autoscale/policy"
)

const tick = 15 * time.Second

var monday = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

func settings(rules ...policy.Rule) policy.Settings {
	return policy.Settings{Max: 100, Wait: time.Minute, Cooldown: 5 * time.Minute, Boot: 4 * time.Minute, Budget: 1, Rules: rules}
}

// driver feeds a policy tasks of one minute, and gives it at once the workers that it wants.
type driver struct {
	*policy.Policy
	now  time.Time
	last policy.Decision
}

func (d *driver) until(end time.Time, load func(time.Time) int) {
	for d.now.Before(end) {
		busy := load(d.now)
		d.now = d.now.Add(tick)
		d.last = d.Decide(&policy.Observation{
			At: d.now, Span: tick, Arrived: busy / 4, Finished: busy / 4, Worked: time.Duration(busy) * tick, Running: busy, Ready: d.last.Workers,
		})
	}
}

func officeHours(t time.Time) int {
	if t.Hour() < 9 || t.Hour() >= 17 || t.Weekday() == time.Saturday || t.Weekday() == time.Sunday {
		return 0
	}
	return 40
}

func nothing(time.Time) int { return 0 }

func (d *driver) expect(t *testing.T, when string, least, most int) {
	t.Helper()
	if d.last.Workers < least || d.last.Workers > most {
		t.Errorf("%s it wants %d workers, not %d to %d: %+v", when, d.last.Workers, least, most, d.last)
	}
}

func TestItLearnsTheWeekAndKeepsItOverARestart(t *testing.T) {
	berlin := time.FixedZone("Berlin", 3600)
	s := settings()
	s.Zone = berlin
	at := func(day, hour, minute int) time.Time {
		return time.Date(2026, time.March, 2+day, hour, minute, 0, 0, berlin)
	}
	d := &driver{Policy: policy.New(s), now: at(0, 0, 0)}
	d.until(at(0, 8, 59), officeHours)
	d.expect(t, "with no history", 0, 0)
	d.until(at(0, 9, 3), officeHours)
	d.expect(t, "just after the first rise", 36, 100)
	d.until(at(19, 8, 59), officeHours)
	d.expect(t, "on the third Saturday", 0, 0)
	d.until(at(21, 8, 0), officeHours)

	stored, err := json.Marshal(d.Memory)
	if d.Policy = policy.New(s); err == nil {
		err = json.Unmarshal(stored, &d.Memory)
	}
	if err != nil {
		t.Fatal(err)
	}
	d.until(at(21, 8, 50), officeHours)
	d.expect(t, "ten minutes before the rise", 0, 0)
	d.until(at(21, 8, 56), officeHours)
	if d.expect(t, "a boot before the rise", 36, 60); d.last.Cause != policy.Forecast {
		t.Errorf("the cause is %v", d.last.Cause)
	}
	d.until(at(21, 9, 45), nothing)
	d.expect(t, "on a holiday", 0, 0)
}

func TestAnEmptyPoolStaysEmptyUntilThereIsWork(t *testing.T) {
	d := &driver{Policy: policy.New(settings()), now: monday}
	for range 3 {
		d.until(d.now.Add(tick), nothing)
		d.expect(t, "with no work", 0, 0)
		d.last = d.Decide(&policy.Observation{At: d.now, Missing: true})
	}
	d.until(d.now.Add(time.Hour), nothing)
	d.last = d.Decide(&policy.Observation{At: d.now.Add(tick), Span: tick, Arrived: 5, Backlog: 5})
	d.expect(t, "for five tasks in one lump", 3, 8)
}

func TestTheCooldownRunsFromTheLastTasksEnd(t *testing.T) {
	s := settings()
	s.Wait, s.Cooldown = 0, 10*time.Second
	p := policy.New(s)
	p.Decide(&policy.Observation{At: monday, Running: 1, Ready: 1})
	if d := p.Decide(&policy.Observation{At: monday.Add(tick), Span: tick, Finished: 1, Worked: tick - time.Second, Ready: 1}); d.Workers != 1 {
		t.Errorf("a second after a task it wants %d workers", d.Workers)
	}
}

func TestTasksInHandDoNotMakeTasksLookLong(t *testing.T) {
	d := &driver{Policy: policy.New(settings()), now: monday}
	d.until(monday.Add(time.Hour), func(time.Time) int { return 200 })
	for range 3 { // 200 more workers have each begun a task, and none of those has ended
		d.now = d.now.Add(tick)
		d.last = d.Decide(&policy.Observation{At: d.now, Span: tick, Arrived: 100, Finished: 50, Worked: 400 * tick, Running: 400, Ready: 400})
	}
	if d.last.TaskTime > 66 {
		t.Errorf("tasks of a minute are taken to last %.0f s", d.last.TaskTime)
	}
}

func TestAnyObservationsGiveASizeInBoundsAndAMemoryThatCanBeStored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := settings()
		s.Min, s.Wait = rapid.IntRange(0, 2).Draw(t, "min"), rapid.SampledFrom([]time.Duration{0, time.Millisecond, time.Minute, 24 * time.Hour}).Draw(t, "wait")
		count, length := rapid.SampledFrom([]int{0, 0, 1, 50, 1e7}), rapid.SampledFrom([]time.Duration{0, time.Millisecond, tick, time.Hour, 1000 * time.Hour})
		p, now := policy.New(s), monday
		for range 40 {
			now = now.Add(length.Draw(t, "pause") - time.Second) // clocks go back too
			d := p.Decide(&policy.Observation{
				At: now, Missing: count.Draw(t, "missing") == 1, Span: length.Draw(t, "span"), Worked: length.Draw(t, "worked"),
				Arrived: count.Draw(t, "arrived"), Finished: count.Draw(t, "finished"), Backlog: count.Draw(t, "backlog"), Running: count.Draw(t, "running"),
				Ready: min(count.Draw(t, "ready"), s.Max), Boots: []time.Duration{length.Draw(t, "boot")},
			})
			if d.Workers < s.Min || d.Workers > s.Max || !(d.Forecast >= 0) {
				t.Fatalf("the decision is %+v", d)
			}
		}
		if _, err := json.Marshal(p.Memory); err != nil {
			t.Fatal(err)
		}
	})
}

func TestMissingMeasurementsNeverScaleDown(t *testing.T) {
	s := settings(policy.Rule{During: &policy.Hours{Days: [7]bool{time.Monday: true}}, Action: policy.AtMost, Workers: 1})
	p := policy.New(s)
	for minute := range 60 {
		o := &policy.Observation{At: monday.Add(time.Duration(minute) * time.Minute), Missing: true, Ready: 5, Booting: 2}
		if d := p.Decide(o); d.Workers != 7 {
			t.Fatalf("after %d minutes it wants %d: %s", minute, d.Workers, d.Reason(o))
		}
	}
}

func TestABacklogGetsOnlyTheWorkersThatCanServeIt(t *testing.T) {
	for name, c := range map[string]struct {
		seen policy.Observation
		want int
	}{
		"plain":            {policy.Observation{}, 100},
		"paused":           {policy.Observation{Paused: true}, 0},
		"limited":          {policy.Observation{Limit: 10, Slots: 4}, 3},
		"rationed":         {policy.Observation{Rate: 0.05}, 7},
		"served by others": {policy.Observation{Limit: 10, OtherSlots: 8}, 2},
	} {
		c.seen.At, c.seen.Backlog = monday, 10_000
		if got := policy.New(settings()).Decide(&c.seen).Workers; got != c.want {
			t.Errorf("%s: %d workers, not %d", name, got, c.want)
		}
	}
}

func TestRulesAlone(t *testing.T) {
	s := settings(
		policy.Rule{When: []policy.Condition{{Value: 0.75, Above: true}}, Action: policy.Add, Workers: 1},
		policy.Rule{When: []policy.Condition{{Value: 0.3, Below: true}}, For: time.Minute, Action: policy.Remove, Workers: 50, Percent: true},
		policy.Rule{During: &policy.Hours{Days: [7]bool{time.Monday: true}, From: 22 * time.Hour, To: 6 * time.Hour}, Action: policy.AtLeast, Workers: 3},
	)
	s.Wait = 0
	p, now := policy.New(s), monday
	for _, step := range []struct {
		name                                    string
		after                                   time.Duration
		backlog, running, ready, booting, wants int
	}{
		{"nothing to do", 0, 0, 0, 0, 0, 0},
		{"work comes", tick, 9, 0, 0, 0, 1},
		{"the worker boots", tick, 9, 0, 0, 1, 1},
		{"it is busy", tick, 8, 1, 1, 0, 2},
		{"the second boots", tick, 8, 1, 1, 1, 2},
		{"just at the threshold", tick, 0, 3, 4, 0, 4},
		{"quiet", tick, 0, 1, 4, 0, 4},
		{"quiet for a minute", time.Minute, 0, 1, 4, 0, 2},
		{"idle", tick, 0, 0, 2, 0, 2},
		{"idle for the cooldown", 5 * time.Minute, 0, 0, 2, 0, 0},
		{"Tuesday, within Monday's night", 29 * time.Hour, 0, 0, 0, 0, 3},
		{"after it", time.Hour, 0, 0, 3, 0, 0},
	} {
		now = now.Add(step.after)
		o := &policy.Observation{At: now, Backlog: step.backlog, Running: step.running, Ready: step.ready, Booting: step.booting}
		if d := p.Decide(o); d.Workers != step.wants {
			t.Fatalf("%s: %d workers, not %d: %s", step.name, d.Workers, step.wants, d.Reason(o))
		}
	}
}

func TestTheProportionalRuleIsKubernetes(t *testing.T) {
	var p policy.Proportional
	var got []int
	for i, step := range []struct {
		ratio          float64
		ready, booting int
	}{
		{1.09, 10, 0}, // within the tolerance
		{1.25, 10, 0},
		{1.33, 10, 3}, // those that boot count as idle
		{9, 2, 0},     // at most four more,
		{9, 6, 0},     // or twice as many
	} {
		got = append(got, p.ByUtilisation(monday.Add(time.Duration(i)*tick), step.ratio, step.ready, step.booting))
	}
	got = append(got, p.ByUtilisation(monday.Add(359*time.Second), 0.5, 12, 0), p.ByUtilisation(monday.Add(361*time.Second), 0.5, 12, 0))
	if want := []int{10, 13, 13, 6, 12, 12, 6}; !slices.Equal(got, want) {
		t.Errorf("the sizes are %v, not %v", got, want)
	}
}
