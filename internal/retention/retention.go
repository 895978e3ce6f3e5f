// Package retention deletes the runs that ended long enough ago, and the data store's files that have lost their last run.
package retention

import (
	"context"
	"log/slog"
	"time"

	"github.com/segno-flow/segno/internal/pause"
)

// DefaultGrace is that of [Files].
const DefaultGrace = 24 * time.Hour

// Repeat makes a pass again and again until ctx ends, often enough that things go within a tenth more than their
// time. The first comes late, so that a restart has finished what was under way.
func Repeat(ctx context.Context, log *slog.Logger, what string, kept time.Duration, pass func(context.Context) (deleted int, err error)) {
	for pause.For(ctx, min(max(kept/10, time.Second), 10*time.Minute)) {
		deleted, err := pass(ctx)
		if deleted > 0 {
			log.Info("deleted old "+what, what, deleted)
		}
		if err != nil && ctx.Err() == nil {
			log.Warn("old "+what+" could not be deleted; that is tried again later", "error", err)
		}
	}
}
