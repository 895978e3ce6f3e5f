package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/segno-flow/segno/internal/dispatch"
)

func readText(t *testing.T, folder, text string) (Settings, error) {
	path := filepath.Join(folder, "segno.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadSettings(path)
}

func TestSettingsAreReadAsTheyWereTyped(t *testing.T) {
	t.Setenv("BANK_KEY", `a: "b" #${c}`)
	const text = `
db: data/segno.db
listen: 127.0.0.1:8000
lease: 1m
flows: [flows]
services:
  bank: &bank
    url: https://bank.example/v2
    concurrency: 8
    headers:
      Authorization: Bearer ${BANK_KEY}
      X-Branch: 007
      X-Country: NO
      X-Template: $${name} costs $5
  reserve:
    <<: *bank
    concurrency: 2
`
	folder := t.TempDir()
	headers := map[string]string{
		"Authorization": `Bearer a: "b" #${c}`, "X-Branch": "007", "X-Country": "NO", "X-Template": "${name} costs $5",
	}
	want := Settings{
		DB: filepath.Join(folder, "data", "segno.db"), Listen: "127.0.0.1:8000", Lease: time.Minute,
		Flows: []string{filepath.Join(folder, "flows")},
		Services: map[string]dispatch.Service{
			"bank":    {URL: "https://bank.example/v2", Concurrency: 8, Headers: headers},
			"reserve": {URL: "https://bank.example/v2", Concurrency: 2, Headers: headers},
		},
	}
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", " \r\n\r\n")} {
		got, err := readText(t, folder, saved)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
	if got, err := readText(t, folder, "# nothing yet\n"); err != nil || got.DB != "" {
		t.Errorf("an empty file gave %+v, %v", got, err)
	}
}

func TestAFaultInTheSettingsHasItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"lisen: x":                                    `:1:1: "lisen" is not a key of the file; did you mean listen?`,
		"services:\n  a:\n    URL: x":                 `:3:5: "URL" is not a key of a; did you mean url?`,
		"services:\n  a:\n    password: secret":       "its keys are concurrency, headers, url",
		"services:\n  a: http://secret":               ":2:6: a must be lines of key: value",
		"services:\n  a:\n    concurrency: secret":    ":3:18: concurrency must be a whole number",
		"services:\n  a:\n    concurrency: 010":       "leading zero",
		"services:\n  a:\n    headers: secret":        "headers must be lines of name: value",
		"services:\n  a:\n    url: ${SEGNO_NO_SUCH}/": ":3:10: the environment variable SEGNO_NO_SUCH is not set",
		"flows: a.flow":                               "flows must be a list",
		"lease: 30":                                   "lease must be a duration",
		"retain: 6m":                                  ":1:9: 6m could be months or minutes: write days like 180d, or minutes like 0h6m",
		"retain: 90":                                  "like 500ms, 30s, 5m or 14d",
		"db: a\ndb: b":                                ":2:1: ",
		"db: [a]":                                     "db must be a single value",
		"services:\n\ta: b":                           "spaces, not tabs",
		"db:\u00A0a\nlisten: b":                       "no-break space",
		"db: a\n---\ndb: b":                           "more than one document",
	} {
		_, err := readText(t, t.TempDir(), text)
		if said := fmt.Sprint(err); !strings.Contains(said, want) || !strings.Contains(said, "segno.yaml") || strings.Contains(said, "secret") {
			t.Errorf("%q should give %q, but gave: %s", text, want, said)
		}
	}
}
