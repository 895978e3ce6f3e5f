package sqlite

import (
	"context"
	"time"

	"github.com/segno-flow/segno/internal/store"
)

var _ store.Releases = (*Store)(nil)

// Identity implements [store.Releases].
func (s *Store) Identity(ctx context.Context) (string, error) { return s.IdentityAt(ctx, s.path) }

// Renew makes a restored store one of its own, and begins again the wait of the files that it is to delete, which may
// have been uploaded anew since its backup.
func (s *Store) Renew(ctx context.Context, now time.Time) error {
	_, err := s.writer.ExecContext(ctx, `DELETE FROM segno_settings WHERE name = 'identity'`)
	if err == nil {
		_, err = s.writer.ExecContext(ctx, `UPDATE segno_releases SET at = $1, claimed = 0`, now.UnixMilli())
	}
	return err
}
