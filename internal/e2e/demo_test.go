package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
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

	demo.signal(syscall.SIGTERM)
	if code := demo.exitCode(); code != 0 {
		t.Errorf("the exit code is %d", code)
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v behind (%v)", left, err)
	}
}
