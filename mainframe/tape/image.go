package tape

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
)

// An image is chunks, each behind a header: its length, the last chunk's length, and two bytes of flags.
const (
	headerSize = 6

	flagFirst = 0x80
	flagMark  = 0x40
	flagLast  = 0x20
	flagBzip2 = 0x02
	flagZlib  = 0x01

	maxBlockSize = 2 << 20
)

// HeadSize is how much of a file IsImage needs to see.
const HeadSize = 2*headerSize + 1<<16

// errMark stands for a tape mark.
var errMark = errors.New("a tape mark")

type header struct {
	length, previous int
	flags            byte
}

func parseHeader(b []byte) (_ header, valid bool) {
	h := header{int(binary.LittleEndian.Uint16(b)), int(binary.LittleEndian.Uint16(b[2:])), b[4]}
	if h.flags&flagMark != 0 {
		return h, h.length == 0 && h.flags == flagMark && b[5] == 0
	}
	return h, h.length > 0 && h.flags&^(flagFirst|flagLast|flagBzip2|flagZlib) == 0 && b[5] == 0
}

// IsImage reports whether a file that starts with head is an AWS or HET image: its first two headers agree.
func IsImage(head []byte) bool {
	if len(head) < headerSize {
		return false
	}
	first, valid := parseHeader(head)
	next := headerSize + first.length
	if !valid || first.previous != 0 || first.flags&(flagFirst|flagMark) == 0 || len(head) < next+headerSize {
		return false
	}
	second, valid := parseHeader(head[next:])
	return valid && second.previous == first.length && (first.flags&(flagLast|flagMark) == 0 || second.flags&(flagFirst|flagMark) != 0)
}

// An image reads the blocks of one volume.
type image struct {
	in       *bufio.Reader
	offset   int64
	previous int
	stored   []byte
	flags    byte
	expanded bytes.Buffer
	inflater io.ReadCloser
}

// read returns the next block, errMark, or io.EOF.
func (m *image) read() ([]byte, error) {
	if err := m.skip(); err != nil {
		return nil, err
	}
	return m.expand()
}

// skip reads a block as it is stored.
func (m *image) skip() error {
	m.stored = m.stored[:0]
	for first := true; ; first = false {
		var raw [headerSize]byte
		if _, err := io.ReadFull(m.in, raw[:]); first && errors.Is(err, io.EOF) {
			return io.EOF
		} else if err != nil {
			return m.cutShort(err)
		}
		h, valid := parseHeader(raw[:])
		starts := h.flags&(flagFirst|flagMark) != 0
		if !valid || h.previous != m.previous || starts != first || len(m.stored)+h.length > maxBlockSize {
			return fmt.Errorf("the tape image is damaged: the block header at byte %d is %X", m.offset, raw)
		}
		from := len(m.stored)
		m.stored = slices.Grow(m.stored, h.length)[:from+h.length]
		if _, err := io.ReadFull(m.in, m.stored[from:]); err != nil {
			return m.cutShort(err)
		}
		m.offset, m.previous, m.flags = m.offset+int64(headerSize+h.length), h.length, h.flags
		if h.flags&flagMark != 0 {
			return errMark
		}
		if h.flags&flagLast != 0 {
			return nil
		}
	}
}

func (m *image) cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("the tape image stops inside the block at byte %d: %w", m.offset, err)
}

func (m *image) expand() ([]byte, error) {
	if m.flags&(flagZlib|flagBzip2) == 0 {
		return m.stored, nil
	}
	m.expanded.Reset()
	in, err := m.decompressor()
	if err == nil {
		_, err = m.expanded.ReadFrom(io.LimitReader(in, maxBlockSize+1))
	}
	if err == nil && m.expanded.Len() > maxBlockSize {
		err = fmt.Errorf("it has more than %d bytes", maxBlockSize)
	}
	if err != nil {
		return nil, fmt.Errorf("the compressed tape block before byte %d is damaged: %w", m.offset, err)
	}
	return m.expanded.Bytes(), nil
}

func (m *image) decompressor() (_ io.Reader, err error) {
	stored := bytes.NewReader(m.stored)
	if m.flags&flagBzip2 != 0 {
		return bzip2.NewReader(stored), nil
	}
	if reusable, ok := m.inflater.(zlib.Resetter); ok {
		return m.inflater, reusable.Reset(stored, nil)
	}
	m.inflater, err = zlib.NewReader(stored)
	return m.inflater, err
}
