// Package blobtest is the one suite that every backend of the data store passes.
package blobtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/segno-flow/segno/internal/blob"
	"github.com/segno-flow/segno/protocol"
)

// Subject is an empty backend.
type Subject struct {
	protocol.DataBackend
	// Remains counts what it holds of unfinished uploads.
	Remains func() int
	// Sending, if set, reports whether an upload that waits for more content still has some on its way.
	Sending func() bool
}

// Run runs the suite, with a new subject for each test.
func Run(t *testing.T, open func(*testing.T) Subject) {
	for name, test := range map[string]func(*fixture){
		"files of each size come back":    filesComeBack,
		"a cut-off upload leaves nothing": cutOffUpload,
		"a wrong hash leaves nothing":     wrongHash,
		"damage is noticed and mended":    damage,
		"one file from many at once":      manyAtOnce,
		"a file is put while it is read":  putWhileRead,
		"a sweep takes only idle uploads": sweep,
		"files are listed and deleted":    listAndDelete,
		"each store is enrolled once":     enrol,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			subject := open(t)
			test(&fixture{t, subject, blob.New(subject, slog.New(slog.DiscardHandler))})
			if left := subject.Remains(); left != 0 {
				t.Errorf("%d unfinished uploads are left", left)
			}
		})
	}
}

const (
	partSize = 8 << 20 // of a backend that uploads in parts
	large    = partSize + 100
)

// Random returns content that no other test has, and its reference.
func Random(size int) ([]byte, protocol.DataRef) {
	content := make([]byte, size)
	_, _ = rand.Read(content) // it never fails
	return content, sha256.Sum256(content)
}

type fixture struct {
	*testing.T
	backend Subject
	store   *blob.Store
}

func (f *fixture) put(content []byte) {
	f.Helper()
	want := protocol.DataInfo{Ref: sha256.Sum256(content), Size: int64(len(content))}
	if got, err := f.store.PutData(f.Context(), bytes.NewReader(content)); err != nil || *got != want {
		f.Errorf("put gave %v, %v; want %v", got, err, want)
	}
}

func (f *fixture) get(ref protocol.DataRef) ([]byte, error) {
	data, err := f.store.GetData(f.Context(), ref)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	return io.ReadAll(data)
}

func (f *fixture) has(content []byte) {
	f.Helper()
	if got, err := f.get(sha256.Sum256(content)); err != nil || !bytes.Equal(got, content) {
		f.Errorf("a file of %d bytes came back as %d others: %v", len(content), len(got), err)
	}
}

func (f *fixture) lacks(ref protocol.DataRef) {
	f.Helper()
	if _, err := f.get(ref); !errors.Is(err, protocol.NotFound) {
		f.Errorf("a file that should not be there gave the error %v", err)
	}
}

func filesComeBack(f *fixture) {
	for _, size := range []int{0, 1, 256 << 10, partSize - 1, partSize, 3*partSize + 1} {
		content, ref := Random(size)
		f.lacks(ref)
		f.put(content)
		f.has(content)
	}
}

// Step is content of no length that does something when a reader gets there.
type Step func()

func (s Step) Read([]byte) (int, error) {
	s()
	return 0, io.EOF
}

func cutOffUpload(f *fixture) {
	for _, size := range []int{10, 1 << 20, large} {
		content, ref := Random(size)
		ctx, cancel := context.WithCancel(f.Context())
		for want, end := range map[error]io.Reader{io.ErrUnexpectedEOF: iotest.ErrReader(io.ErrUnexpectedEOF), context.Canceled: Step(cancel)} {
			within := f.Context()
			if errors.Is(want, context.Canceled) {
				within = ctx
			}
			if _, err := f.store.PutData(within, io.MultiReader(bytes.NewReader(content), end)); !errors.Is(err, want) {
				f.Errorf("an upload cut off after %d bytes by %q gave %v", size, want, err)
			}
			f.lacks(ref)
		}
	}
}

func wrongHash(f *fixture) {
	kept, claimed := Random(10)
	f.put(kept)
	for _, size := range []int{10, large} {
		content, ref := Random(size)
		_, err := f.store.Put(f.Context(), bytes.NewReader(content), &claimed)
		if !errors.Is(err, protocol.Invalid) || !strings.Contains(err.Error(), ref.String()) {
			f.Errorf("content with another hash gave %v", err)
		}
		f.lacks(ref)
		f.has(kept)
	}
}

func damage(f *fixture) {
	content, ref := Random(300 << 10)
	flipped := bytes.Clone(content)
	flipped[7] ^= 1
	for name, damaged := range map[string][]byte{
		"flipped": flipped, "shortened": content[:1000], "emptied": nil, "lengthened": append(bytes.Clone(content), 0),
	} {
		if err := f.backend.Put(f.Context(), bytes.NewReader(damaged), func() protocol.DataRef { return ref }); err != nil {
			f.Fatal(err)
		}
		got, err := f.get(ref)
		if err == nil || !strings.Contains(err.Error(), "is damaged") || len(got) >= max(len(damaged), 1) {
			f.Errorf("a file that was %s gave %d of its %d bytes and the error %v", name, len(got), len(damaged), err)
		}
		f.put(content)
		f.has(content)
	}
}

func manyAtOnce(f *fixture) {
	for _, size := range []int{1000, large} {
		content, _ := Random(size)
		var writers sync.WaitGroup
		for range 3 {
			writers.Go(func() { f.put(content) })
		}
		writers.Wait()
		f.has(content)
	}
}

func putWhileRead(f *fixture) {
	content, ref := Random(1000)
	f.put(content)
	reading, err := f.store.GetData(f.Context(), ref)
	if err != nil {
		f.Fatal(err)
	}
	defer reading.Close()
	f.put(content)
	if got, err := io.ReadAll(reading); err != nil || !bytes.Equal(got, content) {
		f.Errorf("the reader got %d bytes and the error %v", len(got), err)
	}
}

func sweep(f *fixture) {
	if runtime.GOOS == "windows" {
		f.Skip("skipped: Windows deletes no upload that is still open")
	}
	kept, _ := Random(10)
	f.put(kept)
	for idleSince, survives := range map[time.Time]bool{time.Now().Add(-time.Hour): true, time.Now().Add(time.Hour): false} {
		content, ref := Random(large)
		_, err := f.store.PutData(f.Context(), io.MultiReader(bytes.NewReader(content), Step(func() {
			for f.backend.Sending != nil && f.backend.Sending() { // what arrives after a sweep may revive the upload
				time.Sleep(time.Millisecond)
			}
			f.lacks(ref)
			if err := f.backend.Sweep(f.Context(), idleSince); err != nil {
				f.Error(err)
			}
			if left := f.backend.Remains(); left > 0 != survives {
				f.Errorf("a sweep of what is idle since %v left %d uploads", idleSince, left)
			}
		})))
		if survives {
			f.has(content)
		} else if f.lacks(ref); err == nil {
			f.Error("an upload that was swept away was acknowledged")
		}
	}
	f.has(kept)
}

func listAndDelete(f *fixture) {
	kept, keptRef := Random(10)
	gone, goneRef := Random(10)
	f.put(kept)
	f.put(gone)
	for range 2 {
		if err := f.backend.Delete(f.Context(), goneRef); err != nil {
			f.Error(err)
		}
	}
	f.lacks(goneRef)
	var listed []protocol.DataRef
	err := f.backend.List(f.Context(), func(ref protocol.DataRef) error {
		listed = append(listed, ref)
		return nil
	})
	if err != nil || len(listed) != 1 || listed[0] != keptRef {
		f.Errorf("the list is %v, with the error %v; want %v", listed, err, keptRef)
	}
}

func enrol(f *fixture) {
	for _, step := range [][2]string{{"b", "b"}, {"b", "b"}, {"a", "a b"}, {"b", "a b"}} {
		stores, err := f.backend.Enrol(f.Context(), step[0])
		if slices.Sort(stores); err != nil || strings.Join(stores, " ") != step[1] {
			f.Errorf("after %s the stores are %q, with the error %v; want %s", step[0], stores, err, step[1])
		}
	}
}
