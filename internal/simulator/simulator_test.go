package simulator

import (
	"flag"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/segno-flow/segno/internal/testenv"
)

var (
	replay = flag.Uint64("seed", 0, "play this seed alone, and print its flow and trace")
	from   = flag.Uint64("from", 1, "the first seed of the batch")
	batch  = flag.Uint64("seeds", 0, "how many seeds to play")
)

// expected must each occur in a batch, or the simulation has stopped reaching what it is there to try.
var expected = []string{
	"runPaused", "runContinued", "a forced taskDone", "a forced taskSkipped", "a forced runRetried", "an erasure",
	"a crash", "a crash before the answers", "a frozen node", "a move of shards", "a fenced commit", "a failed commit",
	"a commit that landed but failed", "a commit that is still on its way", "a failed read", "a lost request", "a lost answer",
	"a repeated request", "a lost result", "a late result", "a repeated result", "a stale result", "an unusable output",
	"runCompleted", "runFailed", "runCancelled", "runResumed", "runReset", "runRetried", "runUpgraded", "runStuck", "handlerStarted",
	"taskTimedOut", "taskSkipped", "taskKept", "lateResult", "taskCompensated",
	"taskSent", "a lost reply", "a late reply", "a repeated reply", "a reply that overtook its sending", "an ending behind another",
	"a timer", "an early signal", "an item", "a round", "a resetTo", "raceWon", "a task beside another",
	"childStarted", "a completed child that was undone",
	"taskAssigned", "taskReleased", "linksRevoked", "a refusal by notBy",
	"a pause", "a drain", "a claim under a limit", "a claim under a rate", "a grant", "a deal that was given up",
}

func TestSeeds(t *testing.T) {
	if *replay != 0 {
		report := Run(*replay, true)
		if t.Log(report); report.Violation != nil {
			t.Fail()
		}
		return
	}
	seeds := uint64(100)
	if testenv.Long() {
		seeds = 3000
	}
	if *batch != 0 {
		seeds = *batch
	}
	tally := map[string]int{}
	for seed := *from; seed < *from+seeds; seed++ {
		report := Run(seed, false)
		if report.Violation != nil && t.Failed() {
			t.Errorf("seed %d: %v", seed, report.Violation)
		} else if report.Violation != nil {
			t.Errorf("%v\nreplay it with -seed %d", Run(seed, true), seed)
		}
		for what, count := range report.Tally {
			tally[what] += count
		}
	}
	t.Logf("%d seeds: %v", seeds, tally)
	for _, what := range expected {
		if tally[what] == 0 && *batch == 0 {
			t.Errorf("none of %d seeds had %s", seeds, what)
		}
	}
}

func TestASeedAlwaysGivesTheSameTrace(t *testing.T) {
	for seed := range uint64(10) {
		if diff := cmp.Diff(Run(seed, true).Trace, Run(seed, true).Trace); diff != "" {
			t.Fatalf("seed %d went two ways:\n%s", seed, diff)
		}
	}
}
