package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
)

// With this variable set, the test binary is segno itself.
const decodeProcess = "SEGNO_TEST_DECODE_PROCESS"

func init() {
	if os.Getenv(decodeProcess) != "" {
		main()
	}
}

type decodeResult struct {
	stdout, stderr string
	status         int
}

func runDecode(t *testing.T, dir string, stdin io.Reader, args ...string) decodeResult {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	command := exec.CommandContext(t.Context(), self, append([]string{"decode"}, args...)...)
	command.Dir, command.Env = dir, append(os.Environ(), decodeProcess+"=1")
	command.Stdin, command.Stdout, command.Stderr = stdin, &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return decodeResult{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// decodeExample copies the example, and adds bad.dat, whose first record has a letter in a price.
func decodeExample(t *testing.T) (dir string, data []byte, want string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "mainframe"))); err != nil {
		t.Fatal(err)
	}
	data, _ = os.ReadFile(filepath.Join(dir, "orders.dat"))
	lines, _ := os.ReadFile(filepath.Join(dir, "orders.jsonl"))
	if err := os.WriteFile(filepath.Join(dir, "bad.dat"), bytes.Replace(data, []byte("\xF3\xF5\xC0"), []byte("\xC4\xF5\xC0"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir, data, string(lines)
}

const decodeOrders = "--copybook orders.cpy --recfm VB --view PARTY:IS-ORDER --view REFUND:SALE-TYPE=R "

func TestDecodeGzipFromAPipe(t *testing.T) {
	dir, data, want := decodeExample(t)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write(data); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	if got := runDecode(t, dir, &zipped, strings.Fields(decodeOrders+"-")...); got != (decodeResult{want, "records: 3 decoded\n", 0}) {
		t.Errorf("got %+v", got)
	}
}

func TestDecodeSetsRejectsAside(t *testing.T) {
	dir, data, want := decodeExample(t)
	got := runDecode(t, dir, nil, strings.Fields(decodeOrders+"bad.dat --rejects rejects.jsonl")...)
	if _, rest, _ := strings.Cut(want, "\n"); got.stdout != rest || got.status != 1 || !strings.Contains(got.stderr, "2 decoded, 1 rejected") {
		t.Errorf("got %+v", got)
	}
	rejects, _ := os.ReadFile(filepath.Join(dir, "rejects.jsonl"))
	rows := decodedRows(t, string(rejects))
	if len(rows) != 1 || rows[0]["errors.0.field"] != "ITEM[2].PRICE" || len(rows[0]["data"].(string)) != 2*(int(data[5])-4) {
		t.Errorf("the rejects are %s", rejects)
	}
}

func TestDecodeMessagesAndStatus(t *testing.T) {
	dir, _, _ := decodeExample(t)
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{decodeOrders + "bad.dat", 1, "bad.dat: record 1, field ITEM[2].PRICE, offset 50 (byte 58 of the file), bytes F0F0C4F5C0: a character is not a digit"},
		{decodeOrders + "bad.dat --inspect 1", 1, "50 5 ITEM[2].PRICE F0F0C4F5C0 INVALID"},
		{decodeOrders + "orders.dat --inspect 3", 0, "19 4 TOTAL 0000280D -2.80"},
		{decodeOrders + "orders.dat --inspect 4", 1, "the last is 3"},
		{decodeOrders + "orders.dat --format csv", 0, "R,3,,2,,-2.80,0,,"},
		{decodeOrders + "orders.dat --bits SALE-ID=FILLER:44,LAST:4", 0, `"SALE-ID":{"LAST":3}`},
		{decodeOrders + "orders.dat --rejects orders.dat", 1, "would overwrite orders.dat"},
		{decodeOrders + "missing.dat", 1, "missing.dat"},
		{"--copybook orders.cpy --layout", 0, "05 TOTAL 19 4 20-23 packed S9(5)V99 COMP-3"},
		{"--copybook orders.cpy --recfm VB orders.dat", 0, "view REFUND (line 9): null in 2"},
		{"--copybook orders.cpy --recfm V orders.dat", 1, "hint: the file reads as --recfm VB"},
		{"--copybook orders.cpy orders.dat", 1, "hint: the file reads as --recfm VB"},
		{"--copybook orders.jsonl orders.dat", 1, "orders.jsonl:1:1: expected a level number"},
		{"--list orders.dat", 1, "not an AWS or HET tape image"},
		{"orders.dat", 2, "--copybook"},
		{"--copybook orders.cpy", 2, "name a data file"},
		{"--copybook orders.cpy --codepage 38 orders.dat", 2, "unknown code page"},
		{"--copybook orders.cpy --rdw be orders.dat", 2, "unknown --rdw"},
		{"--copybook orders.cpy --rdw ibm orders.dat", 1, "which --recfm V would read as data"},
		{"--copybook orders.cpy --recfm X orders.dat", 2, "unknown record format"},
		{"--copybook orders.cpy --view PARTY orders.dat", 2, "VIEW:FIELD=VALUE"},
	} {
		got := runDecode(t, dir, nil, strings.Fields(c.args)...)
		if text := strings.Join(strings.Fields(got.stdout+got.stderr), " "); got.status != c.status || !strings.Contains(text, c.want) {
			t.Errorf("%s\ngot  %d: %s\nwant %d: %s", c.args, got.status, text, c.status, c.want)
		}
	}
}
