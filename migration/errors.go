package migration

import (
	"context"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/workdb"
)

// Causes groups the rejected packages by their first faults, the most common first.
func (m *Migration) Causes(ctx context.Context) ([]audit.Cause, error) {
	j, err := m.open(ctx, false)
	if err != nil {
		return nil, err
	}
	defer j.close()
	return j.causes(ctx)
}

func (j *job) causes(ctx context.Context) (causes []audit.Cause, err error) {
	err = j.db.Causes(ctx, j.state.last().Space, func(e workdb.Error, count int64) error {
		causes = append(causes, audit.Cause{Stage: audit.Stage(e.Stage), Cause: e.Cause, Packages: count, Example: e.Package, Message: e.Message})
		return nil
	})
	return causes, err
}

// Errors passes on each rejected package, whole.
func (m *Migration) Errors(ctx context.Context, use func(*audit.Package) error) error {
	j, err := m.open(ctx, false)
	if err != nil {
		return err
	}
	defer j.close()
	return j.rejections(ctx, j.state.last(), 0, math.MaxInt64, func(r *rejection) error { return use(&r.Package) })
}

func (j *job) rejections(ctx context.Context, r round, first, last int64, use func(*rejection) error) error {
	return j.db.Errors(ctx, r.Space, first, last, func(e workdb.Error) error {
		var failed rejection
		if err := json.Unmarshal([]byte(e.Detail), &failed); err != nil {
			return err
		}
		return use(&failed)
	})
}
