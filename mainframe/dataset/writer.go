package dataset

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
)

const (
	longestBlock   = 32760
	halfTrackBlock = 27998
)

// A Writer frames records as F, FB, V, VB or VBS.
type Writer struct {
	out       *bufio.Writer
	format    Format
	variant   RDW
	blockSize int
	block     []byte
}

// NewWriter writes to out. The variant may be empty for IBM, and blockSize 0 for 27,998 bytes.
func NewWriter(out io.Writer, format Format, variant RDW, blockSize int) (*Writer, error) {
	w := &Writer{out: bufio.NewWriter(out), format: format, variant: cmp.Or(variant, IBM), blockSize: cmp.Or(blockSize, halfTrackBlock)}
	switch {
	case !format.fixed() && !format.described(), format == VBS && variant.littleEndian():
		return nil, fmt.Errorf("can't write the record format %s with %s descriptors", format, w.variant)
	case w.blockSize <= 2*wordSize || w.blockSize > longestBlock:
		return nil, fmt.Errorf("a block has from %d to %d bytes, not %d", 2*wordSize+1, longestBlock, blockSize)
	}
	if format == V {
		w.blockSize = longestBlock
	}
	return w, Options{RDW: variant}.Validate()
}

// WriteRecord adds a record.
func (w *Writer) WriteRecord(record []byte) error {
	if w.format.fixed() {
		_, err := w.out.Write(record)
		return err
	}
	if w.format != VBS && len(record) > w.blockSize-2*wordSize {
		return fmt.Errorf("a record of %d bytes doesn't fit a block of %d: use VBS", len(record), w.blockSize)
	}
	for segment := byte(0); ; segment = someBefore {
		if w.room() < len(record) && (w.format != VBS || w.room() < 1) {
			if err := w.endBlock(); err != nil {
				return err
			}
		}
		n := min(len(record), w.room())
		if n < len(record) {
			segment |= moreFollow
		}
		w.block = append(w.variant.append(w.block, n, segment), record[:n]...)
		if record = record[n:]; len(record) == 0 {
			return nil
		}
	}
}

// Flush ends the last block and writes what is buffered.
func (w *Writer) Flush() error {
	if err := w.endBlock(); err != nil {
		return err
	}
	return w.out.Flush()
}

func (w *Writer) room() int { return w.blockSize - 2*wordSize - len(w.block) }

func (w *Writer) endBlock() error {
	if len(w.block) > 0 && w.format != V {
		if _, err := w.out.Write(w.variant.append(w.out.AvailableBuffer(), len(w.block), 0)); err != nil {
			return err
		}
	}
	_, err := w.out.Write(w.block)
	w.block = w.block[:0]
	return err
}
