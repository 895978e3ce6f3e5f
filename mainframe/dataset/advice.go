package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A sample is the start of a file after its header, kept to find out which options would read it.
type sample struct {
	data  []byte
	whole bool
	size  int64 // of the whole file without header and trailer; -1 if not known
	opts  Options
	shape Shape
}

// A trial is how some options fare on a sample.
type trial struct {
	Options
	framed            bool
	records           int
	shortest, longest int
}

func (s *sample) try(format Format, variant RDW) trial {
	t := trial{Options: Options{Format: format, RDW: variant}, shortest: maxLength}
	f := newFramer(bytes.NewReader(s.data), t.Options, s.shape)
	for {
		record, err := f.next()
		if err != nil {
			t.framed = t.records > 0 && t.shortest > 0 && (errors.Is(err, io.EOF) || !s.whole && errors.Is(err, errCutShort))
			return t
		}
		t.records++
		t.shortest, t.longest = min(t.shortest, len(record)), max(t.longest, len(record))
	}
}

// described tries blocks before bare records, since a block also reads as one long record.
func (s *sample) described() (trial, bool) {
	for _, format := range []Format{VB, VBS, V} {
		for _, variant := range variants {
			if t := s.try(format, variant); t.framed {
				return t, true
			}
		}
	}
	return trial{}, false
}

// advice names the options that fit the file better than those given, if there are any.
func (s *sample) advice() string {
	t, ok := s.described()
	if ok && s.opts.Format.fixed() && (s.shape.Measure != nil || s.alignedWithFixed(t)) {
		ok = false
	}
	switch {
	case ok && (t.Format == s.opts.Format || t.Format == VB && s.opts.Format == VBS) && t.RDW == s.opts.RDW:
		return ""
	case ok && t.RDW == IBM && s.opts.RDW == IBM:
		return fmt.Sprintf("the file reads as --recfm %s", t.Format)
	case ok:
		return fmt.Sprintf("the file reads as --recfm %s --rdw %s", t.Format, t.RDW)
	case s.opts.Format.described() && !s.startsDescribed() && s.size > 0 && s.size%int64(s.opts.RecordLength) == 0:
		return fmt.Sprintf("the file's size fits --recfm F, with records of %d bytes", s.opts.RecordLength)
	case s.opts.Format.described() && !s.startsDescribed():
		return "no --recfm or --rdw fits the start of the file; a transfer may have dropped the descriptor words (FTP keeps them after SITE RDW), or there is a --file-header"
	case s.opts.Format != Lines && s.isASCII() && bytes.Contains(s.data, []byte("\n")):
		return "the file is lines of ASCII text: try --recfm lines --codepage ascii"
	case s.shape.EBCDIC && s.isASCII():
		return "the file is ASCII text: try --codepage ascii"
	}
	return ""
}

func (s *sample) startsDescribed() bool { return s.try(s.opts.Format, s.opts.RDW).records > 0 }

// alignedWithFixed is true of fixed records whose layout itself begins with a descriptor word.
func (s *sample) alignedWithFixed(t trial) bool {
	return t.shortest == t.longest && t.Format == V && t.longest+wordSize == s.opts.RecordLength
}

// isASCII needs enough bytes to rule out chance, and a space or a line end, which are controls in EBCDIC.
func (s *sample) isASCII() bool {
	const enough = 64
	return len(s.data) >= enough && bytes.ContainsAny(s.data, " \n") && !bytes.ContainsFunc(s.data, func(r rune) bool {
		return r > '~' || r < ' ' && r != '\r' && r != '\n' && r != '\t'
	})
}

// checkFixed refuses a file that fixed records don't divide. If no format was asked for, it also refuses
// one that plainly has descriptor words or lines, or is ASCII, since its size may fit by chance and text is never invalid.
func (s *sample) checkFixed() error {
	length := int64(s.opts.RecordLength)
	if s.size >= 0 && s.size%length != 0 {
		return fmt.Errorf("%d bytes are not a whole number of %d-byte records: %d are left over\nhint: %s",
			s.size, length, s.size%length, s.sizeAdvice())
	}
	if s.opts.Format != "" {
		return nil
	}
	if t, ok := s.described(); ok && !s.alignedWithFixed(t) && (s.whole || t.records > 2) || s.isASCII() && (s.shape.EBCDIC || s.hasStrayLineEnds()) {
		return fmt.Errorf("the data doesn't look like what the options describe\nhint: %s; an explicit --recfm F reads it as it is", s.advice())
	}
	return nil
}

// hasStrayLineEnds is false if the layout has a place for the line end, as its last byte.
func (s *sample) hasStrayLineEnds() bool {
	end := bytes.IndexByte(s.data, '\n')
	return end >= 0 && (end+1)%s.opts.RecordLength != 0
}

// checkUnblocked refuses blocks that were asked for as records. A layout with a long FILLER would accept
// each as one record, and the others in it would be lost.
func (s *sample) checkUnblocked() error {
	if t := s.try(VBS, s.opts.RDW); t.framed && t.records != s.try(V, s.opts.RDW).records {
		return fmt.Errorf("the file has blocks with descriptor words inside them, which --recfm V would read as data\nhint: %s; --plain reads it as it is", s.advice())
	}
	return nil
}

func (s *sample) sizeAdvice() string {
	if advice := s.advice(); advice != "" {
		return advice
	}
	var ways []string
	length := int64(s.opts.RecordLength)
	if s.shape.Shrinks {
		ways = append(ways, "--tables shrink, if each record ends with its last entry")
	}
	for n := length + 1; n <= 2*length && len(ways) < 3; n++ {
		if s.size%n == 0 {
			ways = append(ways, fmt.Sprintf("--lrecl %d", n))
		}
	}
	ways = append(ways, fmt.Sprintf("--file-header and --file-trailer that add up to %d more bytes", s.size%length))
	return "the size would fit " + strings.Join(ways, ", or ") + "; else the file is cut short or the copybook is another file's"
}
