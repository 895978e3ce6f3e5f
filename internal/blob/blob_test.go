package blob

import (
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno/protocol"
)

func newStore(t *testing.T) (store *Store, root string) {
	root = t.TempDir()
	folder, err := OpenFolder(root)
	if err != nil {
		t.Fatal(err)
	}
	return New(folder, slog.New(slog.DiscardHandler)), root
}

func TestContentWithoutEndStopsAtTheLimit(t *testing.T) {
	store, _ := newStore(t)
	store.limit = 1 << 20
	if _, err := store.PutData(t.Context(), io.LimitReader(rand.Reader, store.limit)); err != nil {
		t.Errorf("a file at the limit gave %v", err)
	}
	if _, err := store.PutData(t.Context(), rand.Reader); !errors.Is(err, protocol.TooLarge) {
		t.Errorf("endless content gave %v", err)
	}
}

func TestABackendsFailureKeepsItsPathsFromRemoteCallers(t *testing.T) {
	store, root := newStore(t)
	if err := os.Remove(filepath.Join(root, Incoming)); err != nil {
		t.Fatal(err)
	}
	_, err := store.PutData(t.Context(), strings.NewReader("text"))
	problem, _ := errors.AsType[*protocol.Error](err)
	if !errors.Is(err, protocol.Unavailable) || !strings.Contains(err.Error(), root) || strings.Contains(problem.Detail, root) {
		t.Errorf("the error is %v, and its problem %v", err, problem)
	}
}
