package stackfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/segno-flow/segno/internal/testenv"
)

func read(t *testing.T, text string) (*File, error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("shop.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Read("shop.yaml")
	if err == nil {
		err = f.CheckPrograms()
	}
	return f, err
}

func TestTheManualsFileIsDrawnAsTheManualSays(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "startup.md"))
	if err != nil {
		t.Fatal(err)
	}
	block := func(start string) string {
		_, rest, _ := strings.Cut(string(manual), start)
		text, _, _ := strings.Cut(rest, "```")
		return text
	}
	text := strings.Replace(block("```yaml\n"), "[flows]", "[.]", 1)
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		f, err := read(t, saved)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(block("--check\n"), f.Text()); diff != "" {
			t.Error(diff)
		}
		if chart := f.Mermaid(); !strings.Contains(chart, `m1["io"]`) || !strings.Contains(chart, `m1 -->|"logging"| m2`) {
			t.Error(chart)
		}
	}
}

func TestShortFormsAndAnchors(t *testing.T) {
	t.Setenv("PORT", "5432")
	f, err := read(t, `
policy: Stand-by
env: {A: 1, B: "${PORT:-1}${NO_SUCH_VARIABLE:-}"}
members:
  db: &plain {command: [postgres, -p, 5432], provides: db, ready: {tcp: "${NO_SUCH_VARIABLE:-127.0.0.1}:${PORT}"}, restart: unless-stopped, env: {A: no}}
  copy: {<<: *plain, restart: no}
`)
	if err != nil {
		t.Fatal(err)
	}
	db, second := f.Programs["db"], f.Programs["copy"]
	if f.Name != "shop" || f.Spec.Policy != "standby" || db.Address != "127.0.0.1:5432" || !slices.Equal(db.Env, []string{"A=1", "B=5432", "A=no"}) ||
		!slices.Equal(db.Command, Command{"postgres", "-p", "5432"}) || !db.Restart.Again(false, 9) {
		t.Errorf("the stack is %+v, and db is %+v", f, db)
	}
	if !f.Spec.Members["copy"].Plain || second.Restart.Again(true, 0) {
		t.Errorf("the copy is %+v", second)
	}
}

func TestMistakesAreReportedWithTheirLines(t *testing.T) {
	const a = "members:\n  a:\n    command: x\n"
	for _, test := range [][2]string{
		{"", "shop.yaml:1:1: the stack has no members"},
		{a + "    neds: [b]", `shop.yaml:4:5: "neds" is not a key of a; did you mean needs?`},
		{a + "    provides: [logging]\n    needs: [loging]", "shop.yaml:5:13: a needs loging, which no member provides; did you mean logging?"},
		{a + "    needs: [b]\n  b: {command: y}", "shop.yaml:4:13: a needs b, which no member provides; needs names services, so give the member b provides: [b]"},
		{a + "    provides: a\n    needs: b\n  b: {command: y, provides: b, needs: db}\n  db: {command: z, provides: db, needs: a, ready: {tcp: 1}}",
			"shop.yaml:7:34: db is a plain program, which starts only once its needs run, but it is in the cycle db -> a -> b -> db"},
		{a + "    restart: sometimes", "shop.yaml:4:14: restart must be no, always, on-failure"},
		{a + "    signal: SIGSTOP", `shop.yaml:4:13: "SIGSTOP" is not a signal to stop with: choose one of SIGTERM, SIGINT`},
		{a + "    optional: maybe", "shop.yaml:4:15: optional must be true or false"},
		{a + "    replicas: 0", "shop.yaml:4:5: replicas must be at least 1"},
		{a + "    replicas: 101", "shop.yaml:4:5: a has 101 replicas"},
		{a + "    ready:", "shop.yaml:4:5: ready needs exactly one of"},
		{a + "    ready: {tcp: localhost}", "shop.yaml:4:13: tcp must be a port"},
		{a + "    ready: {http: /health}", "shop.yaml:4:13: http must be like"},
		{a + "    address: here:1", "shop.yaml:4:5: a announces its own address"},
		{a + "    env: {SEGNO_MEMBER: b}", "shop.yaml:4:11: SEGNO_MEMBER is set by segno up"},
		{a + "    dir: ${A:-${B}}", "shop.yaml:4:10: the default of A can't hold another variable"},
		{a + "    dir: nowhere", "shop.yaml:4:5: there is no folder"},
		{a + "  a: {command: y}", "shop.yaml:4:3:"},
		{a + "  b: {}", "shop.yaml:4:3: b has no command"},
		{a + "  b c: {command: y}", `shop.yaml:4:3: "b c" can't be a member's name`},
		{"policy: hope\n" + a, `shop.yaml:1:9: "hope" is not a policy`},
		{"timeout: 30\n" + a, "shop.yaml:1:10: timeout must be a duration"},
		{"timeout: -1s\n" + a + "    grace: -1s", "shop.yaml:1:1: timeout is -1s, but must be from 100ms to 30 days\nshop.yaml:5:5: grace can't be negative"},
	} {
		if _, err := read(t, test[0]); err == nil || !strings.HasPrefix(err.Error(), test[1]) {
			t.Errorf("%s\ngives: %v\n want: %s", test[0], err, test[1])
		}
	}
}
