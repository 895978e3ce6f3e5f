package sqlite

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/storetest"
	"github.com/segno-flow/segno/internal/wholefile"
)

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func refused(t *testing.T, path, why string) {
	t.Helper()
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), path) {
		t.Fatalf("got %v, want an error that names the file and says %q", err, why)
	}
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, filepath.Join(t.TempDir(), "a #1 100%.db")) })
}

func TestFilesAreClaimed(t *testing.T) {
	storetest.Releases(t, open(t, filepath.Join(t.TempDir(), "segno.db")))
}

func TestEachCommitIsSynced(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "segno.db"))
	var journal string
	var synchronous int
	if err := s.writer.QueryRow(`SELECT * FROM pragma_journal_mode, pragma_synchronous`).Scan(&journal, &synchronous); err != nil {
		t.Fatal(err)
	}
	if journal != "wal" || synchronous != 2 {
		t.Fatalf("journal_mode %s and synchronous %d, want wal and 2 (FULL)", journal, synchronous)
	}
}

func TestAFileInUseIsRefusedUnderAnyName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "segno.db")
	first := open(t, path)
	refused(t, path, "in use by another process")
	if link := path + ".link"; os.Symlink(path, link) == nil && wholefile.Same(path, link) {
		refused(t, link, "in use by another process")
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	open(t, path)
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "segno.db")
	s := open(t, path)
	if _, err := s.writer.Exec(`INSERT INTO segno_format (version_id, is_applied) VALUES (999, 1)`); err != nil {
		t.Fatal(err)
	}
	_ = s.Close()
	refused(t, path, "format version is 999")
}

func TestAnotherKindOfFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	notes := strings.Repeat("not a database\n", 100)
	if err := os.WriteFile(path, []byte(notes), 0o600); err != nil {
		t.Fatal(err)
	}
	refused(t, path, "not a database")
	if after, _ := os.ReadFile(path); string(after) != notes {
		t.Fatal("the file was changed")
	}
}

func TestOnlyItsOwnerCanReadTheStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "segno.db")
	open(t, path)
	for _, file := range []string{path, path + "-wal"} {
		info, err := os.Stat(file)
		if err != nil {
			t.Fatal(err)
		}
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", file, info.Mode())
		}
	}
}
