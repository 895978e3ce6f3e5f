package dataset

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// errCutShort marks the errors that more bytes could have mended.
var errCutShort = errors.New("the data ends")

// A framer finds the records in the bytes of one file or tape data set.
type framer struct {
	Options
	shape   Shape
	in      *bufio.Reader
	offset  int64
	start   int64  // of the last record
	inBlock int    // bytes left in the current block
	joined  []byte // a spanned record, or a line that was filled up
}

const sampleSize = 256 << 10

func newFramer(in io.Reader, opts Options, shape Shape) *framer {
	opts.RDW = cmp.Or(opts.RDW, IBM)
	opts.RecordLength = cmp.Or(opts.RecordLength, opts.longest(shape))
	size := sampleSize + opts.FileTrailer + max(opts.RecordLength, opts.longest(shape))
	return &framer{Options: opts, shape: shape, in: bufio.NewReaderSize(in, size)}
}

// peek returns n bytes, or fewer where the file's trailer begins.
func (f *framer) peek(n int) ([]byte, error) {
	b, err := f.in.Peek(n + f.FileTrailer)
	if err == nil {
		return b[:n], nil
	}
	if errors.Is(err, bufio.ErrBufferFull) {
		return nil, fmt.Errorf("the record at byte %d would have %d bytes, and the layout has %d", f.offset, n, f.shape.Size)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(b) < f.FileTrailer {
		return nil, fmt.Errorf("%w before its trailer of %d bytes", errCutShort, f.FileTrailer)
	}
	return b[:len(b)-f.FileTrailer], nil
}

// take returns io.EOF if it is at the end and mayEnd is true.
func (f *framer) take(n int, what string, mayEnd bool) ([]byte, error) {
	b, err := f.peek(n)
	switch {
	case err != nil:
		return nil, err
	case len(b) == 0 && mayEnd:
		return nil, io.EOF
	case len(b) < n:
		return nil, fmt.Errorf("%w after %d of the %d bytes of %s at byte %d", errCutShort, len(b), n, what, f.offset)
	}
	f.offset += int64(n)
	_, err = f.in.Discard(n)
	return b, err
}

func (f *framer) skipFileHeader() error {
	n, err := f.in.Discard(f.FileHeader)
	f.offset = int64(n)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w inside its header of %d bytes", errCutShort, f.FileHeader)
	}
	return err
}

// next returns a record with its header and trailer, valid until the next call.
func (f *framer) next() ([]byte, error) {
	f.start = f.offset
	switch {
	case f.Format.described():
		return f.nextDescribed()
	case f.Format == Lines:
		return f.nextFullLine()
	case f.shape.Measure != nil:
		return f.nextMeasured()
	}
	return f.take(f.RecordLength, "the record", true)
}

func (f *framer) nextMeasured() ([]byte, error) {
	head, err := f.peek(f.RecordHeader + f.shape.Size)
	if err != nil {
		return nil, err
	}
	if len(head) == 0 {
		return nil, io.EOF
	}
	n, err := f.shape.Measure(head[min(f.RecordHeader, len(head)):])
	if err == nil && n < 1 {
		err = fmt.Errorf("it comes to %d", n)
	}
	if err != nil {
		return nil, fmt.Errorf("the length of the record at byte %d: %w", f.offset, err)
	}
	return f.take(f.RecordHeader+n+f.RecordTrailer, "the record", false)
}

func (f *framer) nextDescribed() ([]byte, error) {
	f.joined = f.joined[:0]
	for first := true; ; first = false {
		data, segment, err := f.nextSegment(first)
		if err != nil {
			return nil, err
		}
		if first {
			f.start = f.offset - int64(len(data))
		}
		if (segment&someBefore == 0) != first {
			return nil, fmt.Errorf("the segment before byte %d is out of order in its spanned record", f.offset)
		}
		if segment == 0 {
			return data, nil
		}
		if f.joined = append(f.joined, data...); len(f.joined) > maxLength {
			return nil, fmt.Errorf("the spanned record at byte %d has more than %d bytes", f.start, maxLength)
		}
		if segment&moreFollow == 0 {
			return f.joined, nil
		}
	}
}

func (f *framer) nextSegment(mayEnd bool) (data []byte, segment byte, err error) {
	if f.Format != V && f.inBlock == 0 {
		word, err := f.take(wordSize, "the block descriptor", mayEnd)
		if err != nil {
			return nil, 0, err
		}
		var valid bool
		if f.inBlock, valid = f.RDW.block(word); !valid {
			return nil, 0, f.badWord(word, "is not a block descriptor")
		}
	}
	word, err := f.take(wordSize, "the record descriptor", f.Format == V)
	if err != nil {
		return nil, 0, err
	}
	length, segment, valid := f.RDW.record(word)
	switch {
	case !valid:
		return nil, 0, f.badWord(word, "is not a record descriptor")
	case segment != 0 && f.Format != VBS:
		return nil, 0, f.badWord(word, "is not the descriptor of a whole record")
	case f.Format == V:
	case wordSize+length > f.inBlock:
		return nil, 0, f.badWord(word, "describes a record that runs past its block")
	default:
		f.inBlock -= wordSize + length
	}
	data, err = f.take(length, "the record", false)
	return data, segment, err
}

func (f *framer) badWord(word []byte, why string) error {
	return fmt.Errorf("X'%X' at byte %d %s under --recfm %s --rdw %s", word, f.offset-wordSize, why, f.Format, f.RDW)
}
