package supervise

import (
	"errors"
	"os"
	"path/filepath"
)

// Folder is the absolute path of a private temporary folder. On Unix it is removed even if this program is killed.
type Folder string

// NewFolder makes a folder whose name begins with the prefix.
func NewFolder(prefix string) (Folder, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", err
	}
	if err := watchFolder(path); err != nil {
		return "", errors.Join(err, Folder(path).Remove())
	}
	return Folder(path), nil
}

// Remove removes the folder with all that is in it.
func (f Folder) Remove() error {
	defer releaseFolder(string(f))
	return os.RemoveAll(string(f))
}
