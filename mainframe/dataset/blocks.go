package dataset

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/segno-flow/segno/mainframe/tape"
)

// blocks joins a data set's blocks into a stream, checking each against the record format.
type blocks struct {
	tape    *tape.Reader
	volumes *volumes
	opts    Options
	count   int
	rest    []byte
	wrapped []byte
	err     error
}

func (b *blocks) Read(p []byte) (int, error) {
	for len(b.rest) == 0 && b.err == nil {
		if b.rest, b.err = b.tape.Block(); b.err == nil {
			b.count++
			b.rest, b.err = b.check(b.rest)
		} else if errors.Is(b.err, io.EOF) {
			b.err = cmp.Or(b.volumes.current.verify(), b.err)
		}
	}
	if b.err != nil {
		return 0, b.err
	}
	n := copy(p, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

func (b *blocks) check(block []byte) ([]byte, error) {
	const shortestBlock = 18 // drives pad to this
	switch o := b.opts; {
	case o.Format == V: // RECFM=U, given descriptor words so that it is framed like the rest
		if len(block) > 0xFFFF {
			return nil, fmt.Errorf("block %d has %d bytes, too many for a record of RECFM=U", b.count, len(block))
		}
		b.wrapped = append(o.RDW.append(b.wrapped[:0], len(block), 0), block...)
		return b.wrapped, nil
	case o.Format.described():
		if len(block) < wordSize {
			return nil, fmt.Errorf("block %d has only %d bytes", b.count, len(block))
		}
		length, valid := cmp.Or(o.RDW, IBM).block(block)
		if length += wordSize; !valid || length > len(block) || length < len(block) && len(block) > shortestBlock {
			return nil, fmt.Errorf("block %d has %d bytes, but its descriptor is X'%08X'", b.count, len(block), binary.BigEndian.Uint32(block))
		}
		return block[:length], nil
	case o.Format.fixed() && o.RecordLength > 0 && len(block)%o.RecordLength != 0:
		return nil, fmt.Errorf("block %d has %d bytes, which is not a whole number of %d-byte records", b.count, len(block), o.RecordLength)
	}
	return block, nil
}
