package export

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
	"slices"
	"strings"

	"github.com/segno-flow/segno/mainframe"
)

// Files names where an export goes.
type Files struct {
	// Output and Rejects may each be empty.
	Output, Rejects string
	// Keep has the files that must not be overwritten, such as the inputs.
	Keep []string
}

// Write is the package's Write, into files that appear only once every record has been read. Without
// an Output it writes to fallback. Without a format, it goes by the Output's extension.
func (f Files) Write(ctx context.Context, fallback io.Writer, reader *mainframe.Reader, opts Options) (Summary, error) {
	out, keep := fallback, slices.Clone(f.Keep)
	var files []*file
	for _, target := range []struct {
		path   string
		writer *io.Writer
	}{{f.Rejects, &opts.Rejects}, {f.Output, &out}} {
		if target.path == "" {
			continue
		}
		created, err := create(target.path, keep...)
		if err != nil {
			return Summary{}, err
		}
		defer created.discard()
		*target.writer, files, keep = created.File, append(files, created), append(keep, target.path)
	}
	opts.Format = cmp.Or(opts.Format, formatOf(f.Output))
	summary, err := Write(ctx, out, reader, opts)
	// Records that have gone to fallback can't be taken back, so their rejects stay too.
	if err == nil || f.Output == "" && summary.Rejected > 0 {
		for _, created := range files {
			if err := created.commit(); err != nil {
				return summary, err
			}
		}
	}
	return summary, err
}

func formatOf(path string) Format {
	if f := Format(strings.TrimPrefix(strings.ToLower(filepath.Ext(path)), ".")); f == CSV || f == Parquet {
		return f
	}
	return JSONLines
}

// A file takes its name only at commit, so a run that fails leaves neither half a file nor a gap where
// the last run's file was. A device or a pipe is written directly.
type file struct {
	*os.File
	path string // empty once there is nothing to rename
}

func create(path string, keep ...string) (*file, error) {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &file{File: device}, err
	}
	for _, other := range keep {
		if sameFile(path, other) {
			return nil, fmt.Errorf("writing %s would overwrite %s: choose another name", path, other)
		}
	}
	mode := fs.FileMode(0o666)
	if err == nil {
		mode = old.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
	}
	temporary, err := os.OpenFile(path+"."+rand.Text()[:8]+".partial", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", path, errors.Unwrap(err))
	}
	return &file{temporary, path}, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	if errFirst == nil && errSecond == nil {
		return os.SameFile(first, second)
	}
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}

func (f *file) commit() error {
	if f.path == "" {
		return f.Close()
	}
	if err := cmp.Or(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), f.path); err != nil {
		return err
	}
	f.path = ""
	return nil
}

// discard does nothing after commit.
func (f *file) discard() {
	f.Close()
	if f.path != "" {
		os.Remove(f.Name())
	}
}
