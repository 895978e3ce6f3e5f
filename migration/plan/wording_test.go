package plan_test

import (
	"testing"

	"github.com/segno-flow/segno/migration/plan"
)

func TestFlagsBecomeAPlansKeys(t *testing.T) {
	for message, want := range map[string]string{
		"reads as --recfm V --rdw le-exclusive":            "reads as recfm: V, rdw: le-exclusive",
		"try --recfm lines --codepage ascii":               "try recfm: lines, codepage: ascii",
		"no --recfm or --rdw fits; see --file-header":      "no recfm or rdw fits; see fileHeader",
		"--lrecl leaves no room; --plain reads it":         "lrecl leaves no room; plain: true reads it",
		"--view SUM: KIND can't be 1":                      "views: SUM: KIND can't be 1",
		"in/--plain and a--plain are files; so is --other": "in/--plain and a--plain are files; so is --other",
	} {
		if got := plan.Reword(message); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
