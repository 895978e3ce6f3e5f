package postgres

import (
	"context"
	"fmt"

	"github.com/segno-flow/segno/internal/store"
)

var _ store.Releases = (*Store)(nil)

// Identity implements [store.Releases]. A standby has the same numbers for its database and tables; a loaded dump has others.
func (s *Store) Identity(ctx context.Context) (string, error) {
	const query = `SELECT oid || ' ' || 'segno_settings'::regclass::oid FROM pg_database WHERE datname = current_database()`
	var place string
	if err := s.reader.QueryRowContext(ctx, query).Scan(&place); err != nil {
		return "", fmt.Errorf("reading the store: %w", err)
	}
	return s.IdentityAt(ctx, place)
}
