package autoscale

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/segno-flow/segno/internal/autoscale/policy"
)

// removeAfter is how long a rule that removes must hold, unless it says.
const removeAfter = time.Minute

type ruleFile struct {
	When   string        `yaml:"when"`
	During string        `yaml:"during"`
	For    time.Duration `yaml:"for"`
	Add    string        `yaml:"add"`
	Remove string        `yaml:"remove"`
	Min    string        `yaml:"min"`
	Max    string        `yaml:"max"`

	place
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (f *ruleFile) UnmarshalYAML(node *yaml.Node) error {
	type plain ruleFile
	f.place = place{node}
	return node.Decode((*plain)(f))
}

func (f *ruleFile) read(pool *Pool, hasZone bool) (rule policy.Rule, err error) {
	if err := f.readAction(&rule, pool); err != nil {
		return rule, err
	}
	switch {
	case f.When == "" && f.During == "":
		return rule, f.errorf("", "a rule needs when, like busy > 75%%, or during, like Mon-Fri 08:00-18:00")
	case f.When == "" && rule.Action <= policy.Remove:
		return rule, f.errorf("during", "this would go on for all those hours: give it a when, or use min or max")
	case f.For < 0:
		return rule, f.errorf("for", "for must not be negative")
	}
	if rule.For = f.For; rule.Action == policy.Remove && f.find("for") == nil {
		rule.For = removeAfter
	}
	if f.When != "" {
		if rule.When, err = parseConditions(f.When); err != nil {
			return rule, f.errorf("when", "%v", err)
		}
		rule.Text += " when " + f.When
	}
	if f.During != "" {
		if rule.During, err = parseHours(f.During); err != nil {
			return rule, f.errorf("during", "%v", err)
		} else if !hasZone {
			return rule, f.errorf("during", "hours need a time zone: add one like timezone: Europe/Berlin at the top of the file")
		}
		rule.Text += " during " + f.During
	}
	return rule, nil
}

func (f *ruleFile) readAction(rule *policy.Rule, pool *Pool) (err error) {
	keys := [...]string{policy.Add: "add", policy.Remove: "remove", policy.AtLeast: "min", policy.AtMost: "max"}
	for action, value := range [...]string{policy.Add: f.Add, policy.Remove: f.Remove, policy.AtLeast: f.Min, policy.AtMost: f.Max} {
		key := keys[action]
		if value == "" {
			continue
		} else if rule.Text != "" {
			return f.errorf(key, "a rule does one thing, but this has %s and %s: make it two", keys[rule.Action], key)
		}
		rule.Action, rule.Text = policy.Action(action), key+" "+value
		number, percent := strings.CutSuffix(value, "%")
		rule.Workers, err = strconv.Atoi(strings.TrimSpace(number))
		switch rule.Percent = percent; {
		case rule.Action <= policy.Remove && (err != nil || rule.Workers < 1 || rule.Workers > policy.MostWorkers):
			return f.errorf(key, "%s must be a number of workers like 2, or a share of them like 50%%", key)
		case rule.Action > policy.Remove && (err != nil || percent || rule.Workers < 0 || rule.Workers > pool.Max):
			return f.errorf(key, "%s must be a number of workers from 0 to the pool's max, which is %d", key, pool.Max)
		case rule.Action == policy.Remove && pool.Wait > 0:
			return f.errorf(key, "a pool with wait removes workers by itself: drop this rule, or drop wait to go by rules alone")
		}
	}
	if rule.Text == "" {
		return f.errorf("", "a rule needs one of add, remove, min and max")
	}
	return nil
}

var (
	conjunction = regexp.MustCompile(`\s+and\s+`)
	comparison  = regexp.MustCompile(`^(busy|backlog|wait)\s*(<=|>=|==|=|<|>)\s*(\d\S*(?:\s*%)?)$`)
	hoursForm   = regexp.MustCompile(`^([a-z][a-z, -]*?)?[\s,]*(?:(\d\d?):([0-5]\d)\s*-\s*(\d\d?):([0-5]\d))?$`)
)

func parseConditions(text string) (conditions []policy.Condition, err error) {
	for _, part := range conjunction.Split(plainly(text), -1) {
		found := comparison.FindStringSubmatch(part)
		if found == nil {
			return nil, fmt.Errorf("%.60q is not a condition: write it like busy > 75%%, backlog >= 100 or wait > 30s, and join several with and", part)
		}
		operator, value := found[2], found[3]
		c := policy.Condition{Below: operator[0] == '<', Above: operator[0] == '>', Equal: strings.HasSuffix(operator, "=")}
		switch found[1] {
		case "busy":
			percent, ok := parsePercent(value)
			if c.Measure, c.Value = policy.BusyShare, percent/100; !ok || percent > 100 {
				return nil, errors.New("busy is a percentage up to 100%, like 75%")
			}
		case "backlog":
			tasks, err := strconv.Atoi(value)
			if c.Measure, c.Value = policy.BacklogTasks, float64(tasks); err != nil {
				return nil, errors.New("backlog is a whole number of tasks, like 1000")
			}
		case "wait":
			wait, err := time.ParseDuration(value)
			if c.Measure, c.Value = policy.WaitSeconds, wait.Seconds(); err != nil {
				return nil, errors.New("wait is a duration, like 30s or 5m")
			}
		}
		conditions = append(conditions, c)
	}
	return conditions, nil
}

func parsePercent(text string) (percent float64, ok bool) {
	number, ok := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return percent, ok && err == nil && percent >= 0
}

func parseHours(text string) (*policy.Hours, error) {
	malformed := fmt.Errorf("%.60q is not days and hours: write them like Mon-Fri 08:00-18:00, Sat,Sun or 22:00-06:00", text)
	found := hoursForm.FindStringSubmatch(plainly(text))
	if found == nil {
		return nil, malformed
	}
	hours := &policy.Hours{To: 24 * time.Hour}
	if found[2] != "" {
		hours.From, _ = time.ParseDuration(found[2] + "h" + found[3] + "m") // the form has only digits
		hours.To, _ = time.ParseDuration(found[4] + "h" + found[5] + "m")
	}
	if hours.From >= 24*time.Hour || hours.To > 24*time.Hour {
		return nil, malformed
	}
	for days := range strings.SplitSeq(cmp.Or(found[1], "sun-sat"), ",") {
		from, to, _ := strings.Cut(days, "-")
		first, last := weekday(from), weekday(cmp.Or(to, from))
		if first < 0 || last < 0 {
			return nil, malformed
		}
		for day := range (last-first+7)%7 + 1 {
			hours.Days[(first+day)%7] = true
		}
	}
	return hours, nil
}

func weekday(name string) int {
	name = strings.TrimSpace(name)
	return slices.IndexFunc([]string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}, func(day string) bool {
		return len(name) >= 3 && strings.HasPrefix(day, name)
	})
}

// plainly undoes letter case, and the spaces and dashes of pasted text.
func plainly(text string) string {
	return strings.ToLower(strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "–", "-"))
}
