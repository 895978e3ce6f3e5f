package flow_test

import (
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/flow/diagram"
)

func TestAsyncTasksThatPublishAndCall(t *testing.T) {
	built := flow.New("late")
	verify := built.Async("verify", flow.Publish("segno.tasks.kyc"))
	score := built.AsyncCall("score", "PUT risk/scores", flow.AttemptTimeout(5*time.Second))
	built.Run(flow.Start(verify).Next(score))
	parsed, err := flow.Parse("late.flow", []byte(`flow late
		async verify(publish = "segno.tasks.kyc")
		async score(call = "PUT risk/scores", attemptTimeout = 5s)
		verify.next(score)`))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := canonical(t, built), canonical(t, parsed); got != want || !strings.Contains(got, "segno.tasks.kyc") {
		t.Errorf("the builder made\n%s\nand the text\n%s", got, want)
	}
	roundTrip(t, parsed)
	plan, err := flow.Compile(parsed)
	if err != nil {
		t.Fatal(err)
	}
	for _, caption := range []string{"async · publish segno.tasks.kyc", "async · PUT risk/scores"} {
		if picture := string(diagram.Mermaid(plan)); !strings.Contains(picture, caption) {
			t.Errorf("%q is not in\n%s", caption, picture)
		}
	}
}
