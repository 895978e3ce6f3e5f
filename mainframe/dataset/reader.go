package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/segno-flow/segno/mainframe/tape"
)

// A Reader returns the records of some files in turn, or those of one data set on some tape volumes.
type Reader struct {
	opts    Options
	shape   Shape
	waiting []string
	total   int64
	read    atomic.Int64
	set     *tape.DataSet

	path   string
	closer io.Closer
	framer *framer
	sample *sample
	number int64
	held   []Record // that may turn out to be among the last
	err    error
}

// Open opens the first of the files, and checks that it fits the options as far as its start and size show.
// It recognises gzip and tape images by their content.
func Open(opts Options, shape Shape, paths ...string) (*Reader, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if len(paths) == 0 || shape.Size < 1 {
		return nil, errors.New("reading takes a file and the size of its layout")
	}
	r := &Reader{opts: opts, shape: shape, waiting: paths}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && path != Stdin {
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		if size := sizeOf(path); size < 0 || r.total < 0 {
			r.total = -1
		} else {
			r.total += size
		}
	}
	if err := r.openNext(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Next returns the next record, whose Data is valid until the next call, or io.EOF after the last.
// After any error, it returns the same again.
func (r *Reader) Next() (Record, error) {
	for r.err == nil {
		record, err := r.nextInFile()
		switch {
		case err == nil && record.Number <= int64(r.opts.SkipFirst):
		case err == nil && r.opts.SkipLast == 0:
			return record, nil
		case err == nil:
			record.Data = bytes.Clone(record.Data)
			if r.held = append(r.held, record); len(r.held) > r.opts.SkipLast {
				record, r.held = r.held[0], r.held[1:]
				return record, nil
			}
		case !errors.Is(err, io.EOF):
			r.err = fmt.Errorf("%s: record %d: %w", r.path, r.number, err)
			if advice := r.Advice(); advice != "" {
				r.err = fmt.Errorf("%w\nhint: %s", r.err, advice)
			}
		case len(r.waiting) == 0:
			r.err = io.EOF
		default:
			r.err = r.openNext()
		}
	}
	return Record{}, r.err
}

func (r *Reader) nextInFile() (Record, error) {
	r.number++
	data, err := r.framer.next()
	if err != nil {
		return Record{}, err
	}
	head, tail := r.opts.RecordHeader, r.opts.RecordTrailer
	if len(data) < head+tail {
		return Record{}, fmt.Errorf("its %d bytes can't hold a header of %d and a trailer of %d", len(data), head, tail)
	}
	return Record{r.path, r.number, r.framer.start + int64(head), data[head : len(data)-tail]}, nil
}

// Advice names the options that would fit the current file better, if there are any.
func (r *Reader) Advice() string {
	if r.sample == nil {
		return ""
	}
	return r.sample.advice()
}

// Variable reports whether each record has a length of its own.
func (r *Reader) Variable() bool { return !r.framer.Format.fixed() || r.shape.Measure != nil }

// DataSet returns the labels of what is being read, if that is on a tape.
func (r *Reader) DataSet() (tape.DataSet, bool) {
	if r.set == nil {
		return tape.DataSet{}, false
	}
	return *r.set, true
}

// Progress returns the bytes read from the files, and their total or -1. Any goroutine may call it.
func (r *Reader) Progress() (done, total int64) { return r.read.Load(), r.total }

// Close closes the current file.
func (r *Reader) Close() error {
	if r.closer == nil {
		return nil
	}
	defer func() { r.closer = nil }()
	return r.closer.Close()
}

func (r *Reader) openNext() error {
	r.Close()
	first := r.framer == nil
	f, err := openFile(r.waiting[0], r.opts.Plain, &r.read)
	if err != nil {
		return err
	}
	r.path, r.closer, r.waiting, r.number, r.held = f.path, f, r.waiting[1:], 0, nil
	switch {
	case f.isTape && first:
		err = r.openTape(f)
	case f.isTape:
		err = errors.New("a tape image can't follow a file that is not one")
	case r.opts.Format == U || r.opts.DataSet != "":
		err = errors.New("--recfm U and --dataset are for tapes, and this is not an AWS or HET image")
	default:
		err = r.openStream(f)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

func (r *Reader) openStream(f *file) error {
	r.framer = newFramer(f, r.opts, r.shape)
	if err := r.framer.skipFileHeader(); err != nil {
		return err
	}
	head, err := r.framer.peek(sampleSize)
	if err != nil {
		return err
	}
	r.sample = &sample{data: bytes.Clone(head), whole: len(head) < sampleSize, size: -1, opts: r.framer.Options, shape: r.shape}
	if r.sample.whole {
		r.sample.size = int64(len(head))
	} else if f.size >= 0 {
		r.sample.size = f.size - int64(r.opts.FileHeader+r.opts.FileTrailer)
	}
	switch {
	case !r.Variable():
		return r.sample.checkFixed()
	case r.opts.Format == V && !r.opts.Plain:
		return r.sample.checkUnblocked()
	}
	return nil
}
