package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/segno-flow/segno/protocol"
)

// PutFile stores a file through a client or an embedded engine.
func PutFile(ctx context.Context, store protocol.DataStore, path string) (*protocol.DataInfo, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return store.PutData(ctx, file)
}

// GetFile writes a stored file to a path, which changes only once the file is whole and verified. A device or a pipe
// is written directly.
func GetFile(ctx context.Context, store protocol.DataStore, ref protocol.DataRef, path string) (*protocol.DataInfo, error) {
	data, err := store.GetData(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if err := save(path, data); err != nil {
		return nil, err
	}
	return &data.DataInfo, nil
}

func save(path string, content io.Reader) error {
	old, err := os.Stat(path)
	if err != nil {
		return replace(path, 0o666, content)
	}
	if old.Mode().IsRegular() {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		return replace(path, old.Mode().Perm(), content)
	}
	device, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(device, content)
	return cmp.Or(err, device.Close())
}

func replace(path string, mode fs.FileMode, content io.Reader) error {
	name := filepath.Join(filepath.Dir(path), ".segno-"+rand.Text()[:8]+".partial")
	partial, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("create %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(name)
	if _, err = io.Copy(partial, content); err == nil {
		err = partial.Sync()
	}
	if err = cmp.Or(err, partial.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}
