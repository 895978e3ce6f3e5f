package simulator

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/internal/testenv"
)

// bug replaces one piece of the engine's source.
type bug struct{ name, file, right, wrong string }

var bugs = []bug{
	{
		"answers although the commit failed", "engine/commit.go",
		"!c.check(c.store.Commit(c.ctx, &c.batch))", "c.store.Commit(c.ctx, &c.batch) != nil",
	},
	{
		"keeps a run that it read before a doubtful commit landed", "engine/takeover.go",
		"	c.cache.reset() //", "	//",
	},
	{
		"forgets leases at a restart", "engine/takeover.go",
		"c.grantLeases(run, &before)", "_ = run",
	},
	{
		"loses the timers of claimed runs at a restart", "engine/takeover.go",
		"c.wakes.set(run.ID, int64(run.NextWake()), true)", "",
	},
	{
		"takes an older attempt's result", "machine/attempt.go",
		"case s.claim != a.Claim:", "case s.claim == 0:",
	},
	{
		"takes an answer twice", "machine/answer.go",
		"; now != revision {", "; now < revision {",
	},
	{
		"takes a signal twice", "machine/signal.go",
		"slices.Contains(box.seen, mark)", "slices.Contains(box.seen, ^mark)",
	},
	{
		"passes a join before its last lane", "machine/chain.go",
		"return int(s.scanned) == len(n.After)", "return int(s.scanned) >= max(len(n.After)-1, 1)",
	},
	{
		"repeats a non-resettable task after a reset", "machine/reset.go",
		"NonResettable && !isTarget && stands", "NonResettable && !isTarget && stands && s.status != done",
	},
	{
		"compensates the earliest task first", "machine/undo.go",
		"cmp.Compare(t.node(a).settled, t.node(b).settled)", "cmp.Compare(t.node(b).settled, t.node(a).settled)",
	},
	{
		"compensates only what is known to be done", "machine/undo.go",
		"&& s.mayHaveEffect() &&", "&& s.status == done &&",
	},
	{
		"compensates while a worker holds the task", "machine/undo.go",
		"for t.undoing == 0 && t.awaited == 0 {", "for t.undoing == 0 {",
	},
}

// plant returns the path of the bug's file, and its text with the bug.
func (b *bug) plant(t *testing.T) (path, text string) {
	t.Helper()
	path = filepath.Join(testenv.Root(), "internal", b.file)
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if count := strings.Count(string(source), b.right); count != 1 {
		t.Fatalf("%s has %q %d times; give the bug its new place", b.file, b.right, count)
	}
	return path, strings.Replace(string(source), b.right, b.wrong, 1)
}

var firstViolation = regexp.MustCompile(`(.*)\s+replay it with -seed (\d+)`)

// TestPlantedBugsAreCaught compiles the simulator once for each bug, so its short form only finds their places.
func TestPlantedBugsAreCaught(t *testing.T) {
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			path, text := b.plant(t)
			if !testenv.Long() {
				return
			}
			t.Parallel()
			play := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", writeOverlay(t, path, text), "-run", "TestSeeds", ".")
			output, _ := play.CombinedOutput() // it is meant to fail
			caught := firstViolation.FindSubmatch(output)
			if caught == nil {
				t.Fatalf("no seed caught it:\n%.2000s", output)
			}
			t.Logf("seed %s: %s", caught[2], strings.TrimSpace(string(caught[1])))
		})
	}
}

// writeOverlay returns a file that has the go command read the given text in a file's place.
func writeOverlay(t *testing.T, path, text string) string {
	t.Helper()
	folder := t.TempDir()
	planted, overlay := filepath.Join(folder, "planted.go"), filepath.Join(folder, "overlay.json")
	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: planted}})
	if err := errors.Join(err, os.WriteFile(planted, []byte(text), 0o600), os.WriteFile(overlay, replacements, 0o600)); err != nil {
		t.Fatal(err)
	}
	return overlay
}
