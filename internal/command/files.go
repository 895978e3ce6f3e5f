package command

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/supervise"
	"github.com/segno-flow/segno/protocol"
)

// files are an attempt's local files, in a folder that is made when the first is needed.
type files struct {
	data   protocol.DataStore
	folder supervise.Folder
	opened []*os.File
}

func (f *files) path(name string) (_ string, err error) {
	if f.folder == "" {
		f.folder, err = supervise.NewFolder("segno-task-")
	}
	return filepath.Join(string(f.folder), name), err
}

func (f *files) write(name string, content []byte) (string, error) {
	path, err := f.path(name)
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, content, 0o600)
}

func (f *files) create(name string) (*os.File, error) {
	path, err := f.path(name)
	if err != nil {
		return nil, err
	}
	return f.keep(os.Create(path))
}

func (f *files) open(path string) (*os.File, error) { return f.keep(os.Open(path)) }

func (f *files) keep(file *os.File, err error) (*os.File, error) {
	if err == nil {
		f.opened = append(f.opened, file)
	}
	return file, err
}

func (f *files) remove() error {
	for _, file := range f.opened {
		file.Close()
	}
	if f.folder == "" {
		return nil
	}
	return f.folder.Remove()
}

// fetch returns the path of a whole and verified copy, so that a command never acts on a part.
func (f *files) fetch(ctx context.Context, ref protocol.DataRef) (string, error) {
	path, err := f.path(hex.EncodeToString(ref[:]))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	switch err := outlast(ctx, func() error { return f.download(ctx, ref, path) }); {
	case errors.Is(err, protocol.NotFound):
		return "", invalidInput("%v", err)
	case err != nil:
		return "", fmt.Errorf("fetching %s: %w", ref, err)
	}
	return path, nil
}

// download doesn't sync the copy as client.GetFile would: it is of no use after a crash.
func (f *files) download(ctx context.Context, ref protocol.DataRef, path string) error {
	data, err := f.data.GetData(ctx, ref)
	if err != nil {
		return err
	}
	defer data.Close()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, data)
	return cmp.Or(err, file.Close())
}

// store puts the command's file in the data store, and returns the reference as a payload.
func (f *files) store(ctx context.Context, path string) (protocol.JSON, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, unusable("the command exited with 0, but wrote no file at {{%s}}", filepath.Base(path))
	}
	var stored *protocol.DataInfo
	err := outlast(ctx, func() (err error) {
		stored, err = client.PutFile(ctx, f.data, path)
		return err
	})
	if err != nil {
		return nil, &protocol.Failure{Code: codeNotStored, Message: "storing the output: " + err.Error()}
	}
	return json.Marshal(stored.Ref)
}

// longestOutage bounds the repeats of a transfer, since a damaged file looks like an outage that never ends.
const longestOutage = 2 * time.Minute

// outlast repeats a transfer while the server is away, so that a restart costs no attempt.
func outlast(ctx context.Context, transfer func() error) error {
	var deadline time.Time
	for failures := 0; ; failures++ {
		err := transfer()
		if !errors.Is(err, protocol.Unavailable) && !errors.Is(err, protocol.Overloaded) {
			return err
		}
		if failures == 0 {
			deadline = time.Now().Add(longestOutage)
		}
		if time.Now().After(deadline) || !pause.For(ctx, pause.Backoff(failures)) {
			return err
		}
	}
}
