package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno/examples/migration/firm"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/migration/audit"
)

// migrationSite is the example firm's files, with the arguments that every segno migrate takes.
type migrationSite struct {
	t      *testing.T
	folder string
	args   []string
}

func newMigrationSite(t *testing.T, persons int) *migrationSite {
	s := &migrationSite{t: t, folder: t.TempDir()}
	example := os.DirFS(filepath.Join(testenv.Root(), "examples", "migration"))
	if err := (firm.Firm{Persons: persons, Seed: 1, Dirt: 0.05}).Write(s.folder, example); err != nil {
		t.Fatal(err)
	}
	s.args = []string{filepath.Join(s.folder, "plan.yaml"), "--target", filepath.Join(s.folder, "firm.db")}
	if strings.Contains(t.Name(), "/postgres") {
		s.args = []string{s.args[0], "--target", newDatabase(t), "--work", newDatabase(t)}
	}
	return s
}

func (s *migrationSite) command(name string, more ...string) []string {
	return append(append([]string{"migrate", name}, s.args...), more...)
}

// expect runs a command, whose standard output must have some texts, and returns that.
func (s *migrationSite) expect(code int, args []string, texts ...string) []byte {
	s.t.Helper()
	var stderr bytes.Buffer
	command := exec.Command(program("segno"), args...)
	command.Dir, command.Env, command.Stderr = s.folder, append(os.Environ(), "SEGNO_TOKEN="+adminToken), &stderr
	output, _ := command.Output()
	if got := command.ProcessState.ExitCode(); got != code {
		s.t.Fatalf("segno %s exited with %d, not %d:\n%s%s", args[1], got, code, output, &stderr)
	}
	for _, text := range texts {
		if !bytes.Contains(output, []byte(text)) {
			s.t.Errorf("segno %s didn't print %q:\n%.2000s", args[1], text, output)
		}
	}
	return output
}

func TestAMigrationIsCheckedKilledRunMendedAndAudited(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := newMigrationSite(t, 2000)
		s.expect(0, s.command("check", "--plan-only"), "is valid")
		s.expect(1, s.command("check", "--export", "rehearsed.csv"), "Rehearsal of firm", "humans.born")
		s.expect(1, s.command("report"))
		s.expect(2, s.command("run", "--error-budget", "lots"))

		killed := launch(t, nil, "segno", s.command("run", "--log-level", "debug", "--segments", "64")...)
		eventually(t, "a batch to be written", func() bool { return strings.Contains(killed.output.String(), "committed a batch") })
		killed.kill()
		var report audit.Report
		if err := json.Unmarshal(s.expect(1, s.command("run", "--json")), &report); err != nil || len(report.Findings) != 1 || report.Segments != 64 {
			t.Fatalf("the report has %q in %d segments: %v", report.Findings, report.Segments, err)
		}
		s.expect(0, s.command("errors"), "invalid value in account.BALANCE")
		if lines := bytes.Count(s.expect(0, s.command("errors", "--export", "-"), `"records":`), []byte("\n")); int64(lines) != report.Rejected {
			t.Errorf("%d packages were exported, of %d", lines, report.Rejected)
		}
		s.expect(0, s.command("retry", "--corrections", "corrections.yaml"), "all totals are equal")
		s.expect(0, s.command("run"), "all totals are equal")
		s.expect(0, s.command("show", "account", "301"), "Package person:1 is migrated", "use case human")
		s.expect(1, s.command("show", "person:999999"))
		s.expect(0, s.command("report", "--html", "audit.html"), "Corrections")
		for name, text := range map[string]string{"audit.html": "<h2>Control totals</h2>", "rehearsed.csv": "package,stage,cause"} {
			if written, err := os.ReadFile(filepath.Join(s.folder, name)); !bytes.Contains(written, []byte(text)) {
				t.Errorf("%s lacks %s: %v", name, text, err)
			}
		}
	})
}

func TestAMigrationIsARunOnAServerAndTakesFurtherWorkers(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s, system := newMigrationSite(t, 800), startSystem(t)
		var helper *process
		if len(system.nodes) > 1 {
			helper = launch(t, nil, "segno", s.command("work", "--url", system.nodes[1].url)...)
		} else {
			s.expect(1, s.command("work"))
		}
		s.expect(1, s.command("run", "--url", system.nodes[0].url), "packages are rejected")
		s.expect(0, []string{"list", "--url", system.nodes[0].url}, "migration_", "firm-", "completed")
		if helper != nil && helper.exitCode() != 0 {
			t.Error("the worker failed")
		}
	})
}
