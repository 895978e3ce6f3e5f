package blob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/segno-flow/segno/internal/wholefile"
	"github.com/segno-flow/segno/protocol"
)

const (
	partialEnding = ".partial"
	copyBuffer    = 128 << 10
)

// Folder is a [protocol.DataBackend] on a file system. Only this user can read what it makes.
type Folder struct {
	root    string
	placing sync.Mutex
}

// OpenFolder makes the folder if need be.
func OpenFolder(path string) (*Folder, error) {
	root, err := filepath.Abs(path)
	if err == nil {
		err = cmp.Or(makeFolder(filepath.Join(root, Incoming)), makeFolder(filepath.Join(root, Files)))
	}
	if err != nil {
		return nil, fmt.Errorf("the data store can't use the folder %s: %w", path, err)
	}
	return &Folder{root: root}, nil
}

// makeFolder is os.MkdirAll whose work outlasts a power cut.
func makeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist) && parent != path {
		if err := makeFolder(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return wholefile.SyncFolder(parent) // even if it was there, since whoever made it may not have got this far
}

func (f *Folder) path(ref protocol.DataRef) string {
	return filepath.Join(f.root, filepath.FromSlash(Key(ref)))
}

// Put implements [protocol.DataBackend].
func (f *Folder) Put(ctx context.Context, content io.Reader, ref func() protocol.DataRef) error {
	partial, err := os.CreateTemp(filepath.Join(f.root, Incoming), "*"+partialEnding)
	if err != nil {
		return err
	}
	if err = cmp.Or(fill(partial, content), partial.Close()); err == nil {
		err = f.place(ctx, partial.Name(), ref())
	}
	if err != nil {
		_ = os.Remove(partial.Name()) // or else a sweep does
	}
	return err
}

// place gives an upload its name. Windows replaces no file that is open, so there a sound one stays.
func (f *Folder) place(ctx context.Context, partial string, ref protocol.DataRef) error {
	if runtime.GOOS != "windows" {
		return Publish(partial, f.path(ref))
	}
	f.placing.Lock()
	defer f.placing.Unlock()
	if err := Publish(partial, f.path(ref)); err == nil || !f.isSound(ctx, ref) {
		return err
	}
	return os.Remove(partial)
}

func (f *Folder) isSound(ctx context.Context, ref protocol.DataRef) bool {
	file, size, err := f.Get(ctx, ref)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = io.Copy(io.Discard, Verify(protocol.DataInfo{Ref: ref, Size: size}, file, func() error { return fs.ErrInvalid }))
	return err == nil
}

func fill(file *os.File, content io.Reader) error {
	if _, err := io.CopyBuffer(struct{ io.Writer }{file}, content, make([]byte, copyBuffer)); err != nil {
		return err
	}
	return file.Sync()
}

// Publish renames a file that is on disk, so that the new name outlasts a power cut.
func Publish(partial, path string) error {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Rename(partial, path); err != nil {
		return err
	}
	return wholefile.SyncFolder(filepath.Dir(path))
}

// Get implements [protocol.DataBackend].
func (f *Folder) Get(_ context.Context, ref protocol.DataRef) (io.ReadCloser, int64, error) {
	file, err := os.Open(f.path(ref))
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// Sweep implements [protocol.DataBackend].
func (f *Folder) Sweep(_ context.Context, idleSince time.Time) error {
	incoming := filepath.Join(f.root, Incoming)
	entries, err := os.ReadDir(incoming)
	for _, entry := range entries {
		info, gone := entry.Info()
		if gone == nil && strings.HasSuffix(entry.Name(), partialEnding) && info.ModTime().Before(idleSince) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(incoming, entry.Name())))
		}
	}
	return err
}
