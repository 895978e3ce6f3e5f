package protocol_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/segno-flow/segno/protocol"
)

const traceParent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"

func TestOnlyAValidTraceIsKept(t *testing.T) {
	long := "a=" + strings.Repeat("x", 250) + ",b=" + strings.Repeat("y", 250)
	unsampled := strings.TrimSuffix(traceParent, "1") + "0"
	for _, c := range []struct{ parent, state, wantParent, wantState string }{
		{traceParent, "a=1, b=2", traceParent, "a=1,b=2"},
		{unsampled, "", unsampled, ""},
		{"cc" + traceParent[2:] + "-later", "", traceParent, ""},
		{traceParent, "a=1\r\nCookie: x", traceParent, ""},
		{traceParent, long + ",c=123456789", traceParent, long},
		{"", "a=1", "", ""},
		{"ff" + traceParent[2:], "a=1", "", ""},
		{strings.ToUpper(traceParent), "", "", ""},
		{traceParent + "\n", "", "", ""},
		{"00-" + strings.Repeat("0", 32) + traceParent[35:], "", "", ""},
	} {
		got := protocol.TraceOf(protocol.WithTrace(t.Context(), protocol.Trace{Parent: c.parent, State: c.state}))
		if got != (protocol.Trace{Parent: c.wantParent, State: c.wantState}) {
			t.Errorf("%q with %.40q gives %q", c.parent, c.state, got)
		}
	}
}

func ExampleWithTrace() {
	ctx := protocol.WithTrace(context.Background(), protocol.Trace{Parent: "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"})
	fmt.Println(protocol.TraceOf(ctx).Parent)
	// Output: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01
}
