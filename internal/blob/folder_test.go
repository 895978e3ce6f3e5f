package blob_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/blob"
	"github.com/segno-flow/segno/internal/blob/blobtest"
)

func TestFolder(t *testing.T) {
	blobtest.Run(t, func(t *testing.T) blobtest.Subject {
		root := filepath.Join(t.TempDir(), "not", "made", "yet")
		folder, err := blob.OpenFolder(root)
		if err != nil {
			t.Fatal(err)
		}
		return blobtest.Subject{DataBackend: folder, Remains: func() int {
			entries, err := os.ReadDir(filepath.Join(root, blob.Incoming))
			if err != nil {
				t.Error(err)
			}
			return len(entries)
		}}
	})
}

func TestAFileIsNoFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := blob.OpenFolder(path); err == nil || !strings.Contains(err.Error(), "can't use the folder "+path) {
		t.Errorf("the error is %v", err)
	}
}
