package main

import (
	"testing"
	"time"

	"github.com/segno-flow/segno/migration"
)

func TestAMigrationsProgressHasRateTimeLeftAndErrors(t *testing.T) {
	resumed := migration.Progress{Stage: "migrate", Done: 40e6, Total: 100e6, Unit: "records", Rejected: 17}
	if got, want := progressLine(resumed, 5e6, 20*time.Second), "migrate: 40% of 100M records, 250k/s, 4m0s left, 17 errors"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := progressLine(migration.Progress{Stage: "link"}, 0, 0), "link: 0 errors"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
