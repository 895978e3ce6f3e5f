// Package dataset splits mainframe files into records. It opens plain files, gzip and tape images, and
// knows nothing of what is in a record.
package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxLength = 16 << 20

// A Format is a record format, as in RECFM.
type Format string

// The formats. F and FB are the same bytes.
const (
	F     Format = "F"
	FB    Format = "FB"
	V     Format = "V"     // a record descriptor word before each record
	VB    Format = "VB"    // and a block descriptor word before each block
	VBS   Format = "VBS"   // and records may be split between blocks
	U     Format = "U"     // a record a tape block
	Lines Format = "LINES" // a record a line of text, filled up with blanks
)

// ParseFormat also takes the forms with a letter for print control or standard blocks, such as FBA.
func ParseFormat(text string) (Format, error) {
	f := Format(strings.TrimRight(strings.ToUpper(text), "AM"))
	switch f {
	case "FS", "FBS":
		return FB, nil
	case "VS":
		return VBS, nil
	case F, FB, V, VB, VBS, U, Lines:
		return f, nil
	}
	return "", fmt.Errorf("unknown record format %q: use F, FB, V, VB, VBS, U or lines", text)
}

func (f Format) fixed() bool     { return f == "" || f == F || f == FB }
func (f Format) described() bool { return f == V || f == VB || f == VBS }

// Options says how records lie in their files. The zero value reads fixed records, or what tape labels say.
type Options struct {
	Format Format
	RDW    RDW
	// RecordLength is LRECL for fixed records, if that is not the size of the layout with header and trailer.
	RecordLength int
	// Bytes to pass over at the ends of each file, and of each record.
	FileHeader, FileTrailer, RecordHeader, RecordTrailer int
	// Records to pass over at the ends of each file.
	SkipFirst, SkipLast int
	// DataSet is the number or name of a data set on a tape. It may be empty if only one fits the layout.
	DataSet string
	// Plain reads a file as it is, even if it starts like gzip, a tape image, or blocks where V was asked for.
	Plain bool
}

// SetFormat sets the format as ParseFormat reads it. Without one, a variant of descriptor words implies V.
func (o *Options) SetFormat(text string) (err error) {
	if text != "" {
		o.Format, err = ParseFormat(text)
	} else if o.RDW != "" {
		o.Format = V
	}
	return err
}

// Validate reports a value that is out of range. Open calls it too.
func (o Options) Validate() error {
	counts := []int{o.RecordLength, o.FileHeader, o.FileTrailer, o.RecordHeader, o.RecordTrailer, o.SkipFirst, o.SkipLast}
	switch {
	case slices.Min(counts) < 0 || slices.Max(counts) > maxLength:
		return fmt.Errorf("lengths and counts go from 0 to %d", maxLength)
	case o.RDW != "" && !slices.Contains(variants, o.RDW):
		return fmt.Errorf("unknown --rdw %q: use ibm, be-exclusive, le or le-exclusive", o.RDW)
	case !o.Format.fixed() && !o.Format.described() && o.Format != U && o.Format != Lines:
		return fmt.Errorf("unknown record format %q", o.Format)
	case o.RecordLength > 0 && o.RecordLength <= o.RecordHeader+o.RecordTrailer:
		return errors.New("--lrecl leaves no room between the record's header and trailer")
	}
	return nil
}

// longest is the length of a record that has the whole layout, with its header and trailer.
func (o Options) longest(shape Shape) int { return o.RecordHeader + shape.Size + o.RecordTrailer }

// A Shape is what the framing needs to know of the records' layout.
type Shape struct {
	// Size is that of the longest record.
	Size int
	// Shrinks is true if records can be shorter because of their tables.
	Shrinks bool
	// Measure, if set, finds a record's length from its own bytes, of which it gets Size, or all that are left.
	Measure func(head []byte) (int, error)
	// EBCDIC chooses the line ends and blanks of Lines.
	EBCDIC bool
}

// A Record is the bytes of one record, without descriptor words, header or trailer.
type Record struct {
	File   string
	Number int64 // from 1 in each file or tape data set, counting those that are skipped
	Offset int64 // of the record's first byte, in the file as it is once uncompressed or taken off its tape
	Data   []byte
}
