package protocol_test

import (
	"testing"

	"github.com/segno-flow/segno/protocol"
)

func TestAWorkersNameTellsItsInstance(t *testing.T) {
	for worker, want := range map[string]string{
		"reports-5d9c7b6f4-x2k8p-1-QW34ZT": "reports-5d9c7b6f4-x2k8p",
		"web-1-4711-ABCDEF":                "web-1",
		"token/web-1-7-ABCDEF":             "web-1",
		"token/web-1#thread/2":             "web-1",
		"web-1":                            "web-1",
		"web-1-abcdef":                     "web-1-abcdef",
		"web-ABCDEF":                       "web-ABCDEF",
		"":                                 "",
	} {
		if got := protocol.InstanceOf(worker); got != want {
			t.Errorf("the instance of %q is %q, not %q", worker, got, want)
		}
	}
}
