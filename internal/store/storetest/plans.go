package storetest

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/sqlstore"
	"github.com/segno-flow/segno/protocol"
)

// Crowd commits enough runs that a planner has to take care, with the traits that [Filters] asks for.
func Crowd(t *testing.T, st store.Store, runs int) {
	var batch store.Batch
	for i := range runs {
		r := run(protocol.RunID(i+1), []string{"tea", "beer", "milk"}[i%3], fmt.Sprint("key", i))
		r.Started, r.Status = int64(1000+i*12/runs), []protocol.RunStatus{protocol.Completed, protocol.Stuck, protocol.Completed, protocol.Paused}[i%4]
		batch.Created, batch.Labelled = append(batch.Created, r), append(batch.Labelled, label(r, []string{"size=L", "size=S"}[i/7%2]))
		if i%5 == 0 {
			batch.Labelled = append(batch.Labelled, label(r, "to='go'"))
		}
	}
	suite{t, st}.commit(batch)
}

// Plans passes to judge how the database would go about each query for each of [Filters]. The plan is the last column
// of what explain, put before a query, gives.
func Plans(t *testing.T, dialect sqlstore.Dialect, explain string, judge func(store.Filter, string) (fault string)) {
	for _, filter := range Filters() {
		lister := sqlstore.Shared{Dialect: spy{dialect, func(query string, args []any) {
			var plan strings.Builder
			err := sqlstore.ReadTable("", func(string) (*sql.Rows, error) { return dialect.Query(t.Context(), explain+" "+query, args...) },
				func(lines sqlstore.Table) error {
					line, err := lines.Next()
					for ; line != nil && err == nil; line, err = lines.Next() {
						fmt.Fprintln(&plan, line[len(line)-1])
					}
					return err
				})
			if err != nil {
				t.Fatal(err)
			}
			if fault := judge(filter, plan.String()); fault != "" {
				t.Fatalf("for %+v: %s\n%s\n%s", filter, fault, query, &plan)
			}
		}}}
		if _, err := lister.List(t.Context(), filter); err != nil {
			t.Fatal(err)
		}
	}
}

type spy struct {
	sqlstore.Dialect
	see func(query string, args []any)
}

func (s spy) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	s.see(query, args)
	return s.Dialect.Query(ctx, query, args...)
}
