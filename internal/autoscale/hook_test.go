package autoscale

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/testenv"
)

func TestAHooksListIsReadOrRefusedWhole(t *testing.T) {
	sh := testenv.Program(t, "sh")
	t.Setenv("SEGNO_TOKEN", "secret")
	for script, want := range map[string]string{
		`printf 'a\r\n\nb\tBooting\nc failed\n'`:       "[{a true false false } {b false false false } {c false false false has failed}]",
		`echo "$1-$SEGNO_POOL-$SEGNO_TOKEN"`:           "[{list-p- true false false }]",
		`echo i-1 i-2`:                                 "each line is one id",
		`echo a; echo a`:                               "an id comes once",
		`echo --force`:                                 "doesn't begin with -",
		`echo a; printf 'x\nover quota\n' >&2; exit 3`: "the hook's list exited with 3: over quota",
		`echo a; exec sleep 60`:                        "was stopped before its end",
	} {
		pool := &Pool{Name: "p", Command: []string{sh, "-c", script, "hook"}, Timeout: time.Minute}
		if strings.Contains(script, "sleep") {
			pool.Timeout = 50 * time.Millisecond
		}
		instances, err := hook{pool}.Instances(t.Context())
		if got := fmt.Sprint(instances, err); !strings.Contains(got, want) || err != nil && instances != nil {
			t.Errorf("%s gives %s, which lacks %q", script, got, want)
		}
	}
}
