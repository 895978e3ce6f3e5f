package dataset

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/segno-flow/segno/mainframe/tape"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

var gzipMagic = []byte{0x1F, 0x8B, 0x08}

// A file is an open input, uncompressed.
type file struct {
	io.Reader
	io.Closer
	path   string
	size   int64 // -1 if not known
	isTape bool
	zipped bool
}

// verify reads on to gzip's checksum, which a reader that stops at the end of a data set would not reach.
func (f *file) verify() (err error) {
	if f != nil && f.zipped {
		_, err = io.Copy(io.Discard, f.Reader)
	}
	return err
}

// openFile adds the bytes that it takes from the disk to progress.
func openFile(path string, plain bool, progress *atomic.Int64) (*file, error) {
	source := os.Stdin
	f := &file{Closer: io.NopCloser(nil), path: path, size: sizeOf(path)}
	if path != Stdin {
		var err error
		if source, err = os.Open(path); err != nil {
			return nil, err
		}
		f.Closer = source
	}
	in := bufio.NewReaderSize(counter{source, progress}, tape.HeadSize)
	if head, _ := in.Peek(len(gzipMagic)); !plain && bytes.Equal(head, gzipMagic) {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			f.Close()
			return nil, fmt.Errorf("%s: %w\nhint: if it only happens to start like gzip, use --plain", path, err)
		}
		in, f.size, f.zipped = bufio.NewReaderSize(unzipped, tape.HeadSize), -1, true
	}
	head, _ := in.Peek(tape.HeadSize) // a failure comes again at the next read
	f.Reader, f.isTape = in, !plain && tape.IsImage(head)
	return f, nil
}

// sizeOf is -1 for a pipe.
func sizeOf(path string) int64 {
	if info, err := os.Stat(path); path != Stdin && err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return -1
}

type counter struct {
	io.Reader
	total *atomic.Int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}
