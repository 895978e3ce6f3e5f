package render

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

const hostile = "a\x1b[2J\u009b31m\u202e\r\n\t\x7f'b"

func TestUsersTextCannotControlTheTerminal(t *testing.T) {
	payload, _ := json.Marshal(hostile)
	failure := &protocol.Failure{Code: hostile, Message: hostile}
	summary := protocol.RunSummary{ID: 257, Flow: hostile, Key: hostile}
	run := &protocol.Run{
		RunSummary: summary, Input: payload, Output: payload, Outcome: hostile, Error: failure,
		Tasks: map[string]protocol.Task{hostile: {
			Status: protocol.TaskOpen, Title: hostile, WaitsFor: hostile, Input: payload, Previous: payload, Error: failure,
			Form: protocol.JSON(`{"properties": {` + string(payload) + `: {"title": ` + string(payload) + `}}}`),
		}},
		Actions: []protocol.Action{{Do: "complete", Task: hostile}},
	}
	var asJSON strings.Builder
	if err := JSON(&asJSON, run); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"run": Run(run, Shell{URL: hostile}), "progress": Progress(run, Shell{}), "JSON": asJSON.String(),
		"runs":   Runs([]protocol.RunSummary{summary}),
		"flows":  Flows([]protocol.Deployment{{Name: hostile}}),
		"events": Events([]protocol.Event{{Actor: hostile, Detail: hostile, Output: payload, Error: failure}}),
	} {
		if strings.ContainsAny(text, "\x1b\u009b\u202e\r\t\x7f") || !strings.Contains(text, `a\u001b[2J\u009b31m\u202e`) {
			t.Errorf("%s shows %q", name, text)
		}
	}
	var back protocol.Run
	if err := json.Unmarshal([]byte(asJSON.String()), &back); err != nil || back.Key != hostile {
		t.Errorf("the JSON reads back as %q: %v", back.Key, err)
	}
}

func TestAShellReadsAWordBack(t *testing.T) {
	shell := testenv.Program(t, "sh")
	for _, text := range []string{"plain", "", `{"a":"it's $HOME; $(echo x) \"q\" * !"}`, "`echo x`", "~", "a b"} {
		got, err := exec.Command(shell, "-c", "printf '[%s]' "+Word(text)).Output()
		if err != nil || string(got) != "["+text+"]" {
			t.Errorf("the shell read %s as %s: %v", Word(text), got, err)
		}
	}
}

func TestAFormIsDescribedAndItsSampleIsAccepted(t *testing.T) {
	f, err := flow.Parse("a.flow", []byte(`flow a
customer ask(form = {name: text(min = 2, label = "Your name"), amount: number(min = 0.50), debt: integer(max = -1),
  size: [S, L]?, agreed: boolean, born: date(max = "2010-01-01"), scans: list(file, min = 1), kids: list({age: integer})})
ask`))
	if err != nil {
		t.Fatal(err)
	}
	form := f.Tasks[0].Form
	task := protocol.Task{Form: form.Schema()}
	if err := form.Validate([]byte(sampleAnswer(task))); err != nil {
		t.Errorf("the sample %s is refused: %v", sampleAnswer(task), err)
	}
	var rows table
	addFields(&rows, formOf(task), "")
	want := table{
		{"name", "text, min 2; Your name"}, {"amount", "number, min 0.50"}, {"debt", "integer, max -1"},
		{"size", `one of "S", "L", optional`}, {"agreed", "boolean"}, {"born", "date, max 2010-01-01"},
		{"scans", "list of (file), min 1"}, {"kids", "list of (object)"}, {"kids[].age", "integer"},
	}
	if diff := cmp.Diff(want, rows); diff != "" {
		t.Error(diff)
	}
}
