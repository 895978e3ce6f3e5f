package supervise_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/supervise"
	"github.com/segno-flow/segno/internal/testenv"
)

func TestALineForTheShellKeepsItsQuotes(t *testing.T) {
	var output strings.Builder
	cmd := exec.Command("cmd", "/C", `echo "a  b" C:\folder\&& exit 3`)
	cmd.Stdout = &output
	exit := testenv.Must(supervise.Start(cmd)).Wait()
	if got, want := strings.TrimSpace(output.String()), `"a  b" C:\folder\`; got != want || exit.Code != 3 {
		t.Errorf("got %q and the code %d, want %q and 3", got, exit.Code, want)
	}
}

func TestAStopEndsTheJob(t *testing.T) {
	cmd := exec.Command("cmd", "/C", "ping -n 600 127.0.0.1")
	cmd.Stdout = new(strings.Builder)
	process := testenv.Must(supervise.Start(cmd))
	process.Stop(100 * time.Millisecond)
	testenv.Await(t, "the job to end", process.Done())
	if exit := process.Wait(); !exit.Stopped {
		t.Errorf("the exit is %+v", exit)
	}
}
