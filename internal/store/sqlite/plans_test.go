package sqlite

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/storetest"
)

// SQLite is never given statistics, so its plans are the same at any size.
func TestEachSearchReadsOneRangeOfAnIndexForEachStatus(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "segno.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	allowed := regexp.MustCompile(`^SEARCH (segno_runs USING INTEGER PRIMARY KEY \(rowid=\?\)|other USING PRIMARY KEY \(run=\? AND pair=\?\))`)
	storetest.Plans(t, s.Dialect, "EXPLAIN QUERY PLAN", func(f store.Filter, plan string) string {
		want := "status=? AND started>? AND "
		if f.Flow != "" {
			want = "flow=? AND " + want
		}
		if f.Labels != nil {
			want = "pair=? AND " + want
		}
		if f.Key != "" {
			want = "key=?"
		} else if sorts := strings.Count(plan, "TEMP B-TREE"); sorts > min(len(f.Labels), 1) { // the page that a label has found
			return "it sorts a range"
		}
		for line := range strings.Lines(plan) {
			if (strings.Contains(line, "segno_") || strings.Contains(line, "other")) && !allowed.MatchString(line) && !strings.Contains(line, "("+want) {
				return "it doesn't search by " + want
			}
		}
		return ""
	})
}
