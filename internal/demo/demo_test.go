package demo

import (
	"os"
	"strings"
	"testing"
)

func TestTheTourResumesAndResets(t *testing.T) {
	temporary := t.TempDir()
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, temporary)
	}
	t.Setenv("SEGNO_TOKEN", "the-token-of-the-tour")
	keys := []string{"", "tea", "M", "2", "p", "y", "l", "b", "s", "none", "p", "c", "l", "b", "d", "g", "q"}
	var screen strings.Builder
	err := Run(t.Context(), Config{Listen: "127.0.0.1:0", Out: &screen, Visitor: strings.NewReader(strings.Join(keys, "\r\n"))})
	if err != nil {
		t.Fatal(err)
	}

	rest := screen.String()
	for _, line := range []string{
		"What will it be?", "Type one of these keys", "added 2 spoons of sugar", "join our club", "boiled the milk",
		"segno resume", "is held: it waits for boilMilk", "on the counter",
		"segno reset", "refunded 3.50", "--revision 1", "added 0 spoons of sugar", "your answer stands",
		"segno resume", "is where you left it", "The run is completed",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			t.Fatalf("%q doesn't come in its turn in:\n%s", line, screen.String())
		}
	}
	if !strings.Contains(screen.String(), "reheated the milk") {
		t.Errorf("nothing was reheated in:\n%s", screen.String())
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v behind (%v)", left, err)
	}
}
