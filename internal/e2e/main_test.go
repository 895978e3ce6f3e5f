package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
)

// binaries is the folder that holds the programs under test.
var binaries string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if binaries, err = os.MkdirTemp("", "segno-e2e-"); err != nil {
		return err
	}
	defer os.RemoveAll(binaries)
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binaries, "./cmd/segno", "./examples/cafe/cmd/cafe")
	build.Dir = testenv.Root()
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the programs: %w\n%s", err, output)
	}
	// These tests mostly wait, so more of them than there are cores may run at once. The command line overrides it.
	if err := flag.Set("test.parallel", "8"); err != nil {
		return err
	}
	m.Run()
	if sharedPostgres.server != nil {
		sharedPostgres.server.Close()
	}
	return nil
}

// program returns the path of a program under test.
func program(name string) string {
	noticeSources()
	return filepath.Join(binaries, name)
}

// noticeSources lists the repository's folders from within a test. Go caches a result until something that the test
// opened has changed, and it doesn't see what the compiler read.
var noticeSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir(testenv.Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
})
