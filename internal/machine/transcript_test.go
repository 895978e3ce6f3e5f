package machine

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/segno-flow/segno/flow"
)

var update = flag.Bool("update", false, "rewrite the transcripts with what the machine does now")

// A transcript is flows, each followed by commands; of several flows in a row, the others are for subflows. A
// command begins with ">" and a remark with "#". The lines
// that begin with "|" are what the machine made of the command above them. The commands are in commands_test.go.
//
// Each is played in several ways, which must all give the same text.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no transcripts: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.ReplaceAll(string(data), "\r\n", "\n")
			if *update {
				want = play(t, file, want, setting{})
				if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			for _, s := range []setting{{}, {reload: true}, {padding: PartSize - 3}, {padding: 2*PartSize - 6, reload: true}} {
				if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(play(t, file, want, s), "\n")); diff != "" {
					t.Fatalf("%+v (-want +got); go test -update rewrites the file:\n%s", s, diff)
				}
			}
		})
	}
}

type setting struct {
	reload  bool // go on from the stored form after each command
	padding int  // idle nodes before the chain, which push it into later parts
}

func play(t *testing.T, file, transcript string, s setting) string {
	var out, source strings.Builder
	p := &player{T: t, setting: s, out: &out, flows: map[string]*flow.Plan{}}
	for line := range strings.Lines(transcript) {
		if strings.HasPrefix(line, "|") {
			continue
		}
		out.WriteString(line)
		switch {
		case strings.HasPrefix(line, ">"):
			if source.Len() > 0 {
				for _, text := range slices.Backward(strings.Split("\n"+source.String(), "\nflow ")[1:]) {
					p.first = compile(t, file, "flow "+text, s.padding)
					p.flows[p.first.Flow.Name] = p.first
				}
				source.Reset()
			}
			p.perform(strings.TrimSpace(line[1:]))
		case !strings.HasPrefix(line, "#") && strings.TrimSpace(line) != "":
			source.WriteString(line)
		}
	}
	return out.String()
}

func compile(t testing.TB, file, source string, padding int) *flow.Plan {
	t.Helper()
	f, err := flow.Parse(file, []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := flow.Compile(f); err != nil {
		t.Fatal(err)
	}
	idle := flow.Step{Kind: flow.StepParallel, Parallel: []flow.Chain{{{Kind: flow.StepSkip}}}}
	f.Chain = append(slices.Repeat(flow.Chain{idle}, padding), f.Chain...)
	plan, err := flow.NewPlan(f)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}
