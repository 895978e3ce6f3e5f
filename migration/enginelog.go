package migration

import (
	"context"
	"log/slog"
	"strings"
)

// engineLog is the log of the embedded engine, without its warning that the controller's run failed: the migration
// itself returns the cause.
type engineLog struct{ slog.Handler }

func (l engineLog) Handle(ctx context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if record.Level == slog.LevelWarn && attr.Key == "flow" && strings.HasPrefix(attr.Value.String(), flowPrefix) {
			return nil
		}
	}
	return l.Handler.Handle(ctx, record)
}

func (l engineLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return engineLog{l.Handler.WithAttrs(attrs)}
}

func (l engineLog) WithGroup(name string) slog.Handler { return engineLog{l.Handler.WithGroup(name)} }
