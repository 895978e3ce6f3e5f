package server

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/sqlite"
)

// openStore is the one place that chooses a store.
func openStore(ctx context.Context, db string) (store.Store, error) {
	if db == "" || db == ":memory:" {
		return nil, errors.New("the store needs the name of a file, such as segno.db")
	}
	if scheme, _, isURL := strings.Cut(db, "://"); isURL {
		return nil, fmt.Errorf("there is no store for %s:// addresses: name a file, such as segno.db", scheme)
	}
	return sqlite.Open(ctx, db)
}
