package supervise

import (
	"os"
	"os/exec"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
)

// With many parents competing for the processor, some are killed before they have learnt their child's id.
func TestAParentKilledWhileItStartsAChildLeavesNothing(t *testing.T) {
	if os.Getenv(parentVariable) != "" {
		p, err := Start(exec.Command("sh", "-c", `sleep 60 & kill -9 $PPID`))
		if err != nil {
			t.Fatal(err)
		}
		p.Wait()
		return
	}
	t.Parallel()
	testenv.Program(t, "sh")
	var lives []*lifeline
	for range 40 {
		parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		parent.Env = append(os.Environ(), parentVariable+"=1")
		lives = append(lives, newLifeline(t, parent))
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		defer parent.Wait() //nolint:errcheck // it is killed
	}
	for _, life := range lives {
		life.awaitEnd()
	}
}
