package autoscale

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/segno-flow/segno/internal/autoscale/policy"
)

func readText(t *testing.T, text string) ([]*Pool, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pools.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadRules(path, Surroundings{Known: true, Services: []string{"risk"}, Kubernetes: true})
}

func TestRulesAreRead(t *testing.T) {
	pools, err := readText(t, "\uFEFF"+strings.ReplaceAll(`timezone: Europe/Berlin
pools:
  mail: {max: 4}
  scoring:
    service: risk
    slots: 8
    max: 10
    kubernetes: {deployment: risk}
    rules:
      - {when: Busy > 75 % and wait >= 2s, add: 50%}
      - {when: backlog = 0, remove: 1}
      - during: Fri-Mon, Wednesday 22:00-6:30
        min: 2
`, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if mail := pools[0]; mail.Queue != "mail" || mail.Wait != time.Minute || mail.Provider != byNobody || mail.Zone.String() != "Europe/Berlin" {
		t.Errorf("a pool with only a maximum is %+v", mail)
	}
	if scoring := pools[1]; scoring.Queue != "@call/risk" || scoring.Wait != 0 || scoring.Deployment != "risk" {
		t.Errorf("a pool with rules is %+v", scoring)
	}
	want := []policy.Rule{
		{Text: "add 50% when Busy > 75 % and wait >= 2s", Workers: 50, Percent: true, When: []policy.Condition{
			{Measure: policy.BusyShare, Value: 0.75, Above: true}, {Measure: policy.WaitSeconds, Value: 2, Above: true, Equal: true},
		}},
		{Text: "remove 1 when backlog = 0", Action: policy.Remove, Workers: 1, For: time.Minute, When: []policy.Condition{{Measure: policy.BacklogTasks, Equal: true}}},
		{Text: "min 2 during Fri-Mon, Wednesday 22:00-6:30", Action: policy.AtLeast, Workers: 2, During: &policy.Hours{
			Days: [7]bool{true, true, false, true, false, true, true}, From: 22 * time.Hour, To: 390 * time.Minute,
		}},
	}
	if diff := cmp.Diff(want, pools[1].Rules); diff != "" {
		t.Error(diff)
	}
}

func TestBadRulesAreRefusedWithTheirLine(t *testing.T) {
	const pool = "pools:\n  a:\n    max: 3\n"
	rule := func(text string) string { return pool + "    rules:\n      - " + text + "\n" }
	for text, want := range map[string]string{
		"":                                                    ":1:1: there are no pools",
		"pools:\n  a:\n":                                      `the pool "a" is empty`,
		"pools:\n  a:\n    min: 1\n":                          ":3:5: the pool a needs max",
		"pools:\n  a b: {max: 1}":                             `:2:8: "a b" can't be a pool's name`,
		"timezone: Berlin\npools: {}":                         `:1:11: "Berlin" is not a time zone`,
		pool + "    min: 4":                                   ":4:5: min must be from 0 to max",
		pool + "    wiat: 4s":                                 "did you mean wait?",
		pool + "    wait: 60":                                 ":4:11: wait must be a duration",
		pool + "    budget: 2":                                ":4:5: budget must be a percentage",
		pool + "    service: rsik":                            `:4:5: the server has no service "rsik"; it has: risk`,
		pool + "    service: risk":                            ":4:5: a service's pool needs slots",
		pool + "    process:":                                 ":4:5: process needs command",
		pool + "    hook: {command: [./none]}":                ":4:5: the command can't be run",
		pool + "    kubernetes: {deployment: a/b}":            ":4:5: kubernetes needs deployment",
		pool + "    hook: {}\n    process: {}":                ":4:5: a pool has one provider",
		pool + "  b: {queue: a, max: 1}":                      ":4:7: the pool a serves a too",
		rule("{add: 1}"):                                      ":5:9: a rule needs when",
		rule("{when: busy > 75, add: 1}"):                     ":5:10: busy is a percentage",
		rule("{when: cpu > 75%, add: 1}"):                     "is not a condition",
		rule("{when: busy > 75%}"):                            "a rule needs one of",
		rule("{when: busy > 75%, add: 1, min: 2}"):            "a rule does one thing",
		rule("{during: Mon, min: 9}"):                         "from 0 to the pool's max",
		rule("{during: 25:00-26:00, min: 1}"):                 "is not days and hours",
		rule("{during: Mon, min: 1}"):                         "hours need a time zone",
		rule("{when: busy < 5%, remove: 1}") + "    wait: 1m": "removes workers by itself",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, which lacks %q", text, err, want)
		}
	}
}
