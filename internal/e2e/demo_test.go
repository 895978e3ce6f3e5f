package e2e

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/segno-flow/segno/internal/browsertest"
)

func TestDemoWithoutATerminalServesUntilItIsSignalled(t *testing.T) {
	t.Parallel()
	address, temporary := freeAddress(t), t.TempDir()
	url := "http://" + address
	demo := launch(t, []string{"TMPDIR=" + temporary}, "segno", "demo", "--listen", address)
	demo.awaitReady(url)

	orderCoffee(&api{t: t, urls: []string{url}}, `"COFFEE_WITH_MILK"`).reachCounter(`{}`).drinkAndLeave()
	if said := demo.output.String(); !strings.Contains(said, url) || strings.Contains(said, adminToken) {
		t.Errorf("the demo should print its address, and no token that it was given: %s", said)
	}

	links := regexp.MustCompile(regexp.QuoteMeta(url)+`/(start|login)/\S+`).FindAllString(demo.output.String(), -1)
	if len(links) != 2 {
		t.Fatalf("want links to the café and the console in: %s", demo.output.String())
	}
	t.Run("its links", func(t *testing.T) {
		b := browsertest.Start(t)
		b.Open(links[0])
		b.Review("coffee-start")
		b.Press("Start")
		b.Sees("Come in")
		b.Open(links[1])
		b.Press("Log in")
		b.Sees("coffee", "running")
	})

	demo.signal(syscall.SIGTERM)
	if code := demo.exitCode(); code != 0 {
		t.Errorf("the exit code is %d", code)
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v behind (%v)", left, err)
	}
}
