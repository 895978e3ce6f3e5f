package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

const newest = ` ORDER BY started DESC, id DESC`

// search is the SQL of a filter, over runs or, if it has labels and no key, over the rows of the first label.
type search struct {
	prefix, from, where string
	statuses            []int64
	byLabel             bool
	args                []any
}

func (q *search) param(value any) string {
	q.args = append(q.args, value)
	return fmt.Sprint("$", len(q.args))
}

func (s Shared) newSearch(f store.Filter) *search {
	q, id, others := &search{from: "segno_runs"}, "id", f.Labels
	if f.Before == (store.Cursor{}) {
		f.Before.Started = math.MaxInt64
	}
	switch {
	case f.Key != "":
		// The fence keeps the planner on the index of keys, which finds at most one run of each flow.
		q.from = "keyed"
		q.prefix = `WITH keyed AS MATERIALIZED (SELECT ` + summaryColumns + ` FROM segno_runs WHERE key <> '' AND key = ` + q.param(f.Key) + `) `
	case len(f.Labels) > 0:
		q.from, q.byLabel, id, others = "segno_labels", true, "run", f.Labels[1:]
		q.where = `pair = ` + q.param(f.Labels[0]) + ` AND `
	}
	q.where += fmt.Sprintf(`started >= %s AND (started, %s) < (%s, %s)`, q.param(f.Since), id, q.param(f.Before.Started), q.param(int64(f.Before.ID)))
	index := "_by_status"
	if f.Flow != "" {
		q.where, index = q.where+` AND flow = `+q.param(f.Flow), "_by_flow"
	}
	if f.NoChildren {
		q.where += fmt.Sprintf(` AND (status = %d OR (SELECT parent FROM segno_runs AS own WHERE own.id = %s.%s) = 0)`, statusNumber(protocol.Stuck), q.from, id)
	}
	for _, pair := range others { // not EXISTS, which the planner may turn into a join over all runs with that label
		q.where += fmt.Sprintf(` AND (SELECT true FROM segno_labels AS other WHERE other.run = %s.%s AND other.pair = %s)`, q.from, id, q.param(pair))
	}
	if f.Key == "" {
		q.from += s.Through(q.from + index)
	}
	for number, status := range statuses {
		if len(f.Statuses) == 0 || slices.Contains(f.Statuses, status) {
			q.statuses = append(q.statuses, int64(number))
		}
	}
	return q
}

// newestOf selects the first rows. Each status is a range of an index, and merging those spares the writer the
// indexes without it.
func (s Shared) newestOf(q *search, limit int) string {
	columns, first := summaryColumns, newest+` LIMIT `+q.param(limit)
	if q.byLabel {
		columns = `run AS id, started`
	}
	ranges := make([]string, len(q.statuses))
	for i, status := range q.statuses {
		ranges[i] = s.Merged(fmt.Sprintf(`SELECT %s FROM %s WHERE status = %d AND %s`, columns, q.from, status, q.where), first)
	}
	return strings.Join(ranges, " UNION ALL ") + first
}

// List implements [store.Store].
func (s Shared) List(ctx context.Context, f store.Filter) ([]store.Summary, error) {
	q, err := s.plan(ctx, f)
	if err != nil {
		return nil, err
	}
	query := s.newestOf(q, f.Limit)
	if q.byLabel {
		query = `SELECT ` + summaryColumns + ` FROM segno_runs WHERE id IN (SELECT id FROM (` + query + `) AS found)` + newest
	}
	return all(ctx, s, scanListed, q.prefix+query, q.args...)
}

// Count implements [store.Store].
func (s Shared) Count(ctx context.Context, f store.Filter) (int, error) {
	q, err := s.plan(ctx, f)
	if err != nil {
		return 0, err
	}
	wanted := strings.ReplaceAll(strings.Trim(fmt.Sprint(q.statuses), "[]"), " ", ", ")
	counts, err := all(ctx, s, single[int], q.prefix+`SELECT count(*) FROM `+q.from+` WHERE status IN (`+wanted+`) AND `+q.where, q.args...)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// plan puts the rarest of several labels first: the one for which a sample reaches back furthest. Statistics can't
// tell that, since a label's values come and go.
func (s Shared) plan(ctx context.Context, f store.Filter) (*search, error) {
	const sampleSize = 100
	type sample struct{ runs, oldest int64 }
	if len(f.Labels) < 2 || f.Key != "" {
		return s.newSearch(f), nil
	}
	labels, rarest := slices.Clone(f.Labels), sample{runs: math.MaxInt64}
	for i, pair := range f.Labels {
		alone := f
		alone.Labels = []string{pair}
		q := s.newSearch(alone)
		query := `SELECT count(*), coalesce(min(started), 0) FROM (` + s.newestOf(q, sampleSize) + `) AS sample`
		found, err := all(ctx, s, func(rows *sql.Rows, s *sample) error { return rows.Scan(&s.runs, &s.oldest) }, query, q.args...)
		if err != nil {
			return nil, err
		}
		if this := found[0]; this.runs < rarest.runs || this.runs == rarest.runs && this.oldest < rarest.oldest {
			rarest, labels[0], labels[i] = this, labels[i], labels[0]
		}
	}
	f.Labels = labels
	return s.newSearch(f), nil
}
