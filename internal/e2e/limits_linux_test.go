package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
)

// The kernel ends a program of these tests that takes more. Time on a processor means the same on a busy machine.
const (
	memoryCap  = 2 << 30
	serverCap  = 120 // seconds
	commandCap = 20
)

var linkShell = sync.OnceValue(func() error { return os.Symlink("/bin/sh", program("sh")) })

// launchCapped starts segno under the caps.
func launchCapped(t *testing.T, seconds int, args ...string) *process {
	t.Helper()
	if err := linkShell(); err != nil {
		t.Fatal(err)
	}
	caps := fmt.Sprintf("ulimit -d %d && ulimit -t %d && ", memoryCap>>10, seconds)
	if testenv.UnderRace {
		caps = ""
	}
	return launch(t, []string{"GOMAXPROCS=4"}, "sh", append([]string{"-c", caps + `exec "$@"`, "sh", program("segno")}, args...)...)
}

// startCapped is startSystem under the caps.
func startCapped(t *testing.T, args ...string) *api {
	t.Helper()
	db, count := newStore(t)
	a := &api{t: t}
	for range count {
		address := freeAddress(t)
		launchCapped(t, serverCap, append([]string{"serve", "--db", db, "--listen", address}, args...)...).awaitReady("http://" + address)
		a.urls = append(a.urls, "http://"+address)
	}
	return a
}

// stated returns the first figure in a row of docs/limits.md.
func stated(t *testing.T, what string) int {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "limits.md"))
	row := regexp.MustCompile(`(?m)^\| ` + regexp.QuoteMeta(what) + ` \| ([\d,]*\d)( KiB| MiB)?`).FindSubmatch(page)
	if row == nil {
		t.Fatalf("docs/limits.md has no figure for %q (%v)", what, err)
	}
	figure, _ := strconv.Atoi(strings.ReplaceAll(string(row[1]), ",", ""))
	return figure << map[string]int{" KiB": 10, " MiB": 20}[string(row[2])]
}

// numbered joins what a format makes of the numbers from 1 to count.
func numbered(count int, format, separator string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "#", strconv.Itoa(i+1))
	}
	return strings.Join(items, separator)
}

func nested(depth int, opening, inmost, closing string) string {
	return strings.Repeat(opening, depth) + inmost + strings.Repeat(closing, depth)
}

func letters(count int) string { return strings.Repeat("x", count) }

// textOf is a JSON string of that many bytes.
func textOf(size int) string { return `"` + letters(size-2) + `"` }

func zeros(count int) string { return "[0" + strings.Repeat(",0", count-1) + "]" }
