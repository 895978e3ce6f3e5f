package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/segno-flow/segno/internal/pgconnect"
)

const (
	largeWrite = 8 << 20 // bytes

	// erasedEntryBytes stands for a size that is not known. It allows the time to find an entry of a few MiB on disk.
	erasedEntryBytes = 32 << 10
)

// writeTime grows with the size, or a commit that is too large for a slow disk or path would fail at every try.
func writeTime(bytes int) time.Duration { return 15*time.Second + time.Duration(bytes>>20)*time.Second }

func blobBytes(batch *pgx.Batch) (bytes int) {
	for _, query := range batch.QueuedQueries {
		for _, argument := range query.Arguments {
			column, _ := argument.([][]byte)
			for _, blob := range column {
				bytes += len(blob)
			}
		}
	}
	return bytes
}

// sendInTurn sends each statement when the one before has ended. PostgreSQL reads nothing while it runs a statement, and
// the kernel would take the wait of the others for a cut path: see [silenceLimit].
func sendInTurn(ctx context.Context, conn *pgx.Conn, batch *pgx.Batch) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, pgconnect.Unhurried); err != nil {
			return err
		}
		for _, query := range batch.QueuedQueries {
			if err := tx.SendBatch(ctx, &pgx.Batch{QueuedQueries: []*pgx.QueuedQuery{query}}).Close(); err != nil {
				return err
			}
		}
		return nil
	})
}
