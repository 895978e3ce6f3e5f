package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckAndGraphExitStatus(t *testing.T) {
	dir := t.TempDir()
	good, bad, svg := filepath.Join(dir, "good.flow"), filepath.Join(dir, "bad.flow.json"), filepath.Join(dir, "good.svg")
	for path, source := range map[string]string{good: "flow good worker pack pack", bad: `{"name": "bad", "chain": ["pack"]}`} {
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args []string
		want int
	}{
		{[]string{"check", good}, 0},
		{[]string{"check", "--json", dir}, exitFailure},
		{[]string{"check", good, filepath.Join(dir, "absent.flow")}, exitFailure},
		{[]string{"graph", bad}, exitFailure},
		{[]string{"graph", dir}, exitUsage},
		{[]string{"graph", good, "-o", good}, exitUsage},
		{[]string{"graph", good, "-o", svg}, 0},
	} {
		if got := run(c.args); got != c.want {
			t.Errorf("segno %v: exit status %d, want %d", c.args, got, c.want)
		}
	}
	if drawn, err := os.ReadFile(svg); !strings.Contains(string(drawn), `data-task="pack"`) {
		t.Errorf("the diagram is %q, %v", drawn, err)
	}
}
