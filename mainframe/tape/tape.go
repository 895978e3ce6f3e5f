// Package tape reads the data sets of AWS and HET tape images, with IBM standard labels or with none.
package tape

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A DataSet is what the labels say of a file on a tape. Without labels it has only a number.
type DataSet struct {
	Number       int    `json:"number"`           // from 1
	Name         string `json:"name,omitempty"`   // labels keep the last 17 characters
	Volume       string `json:"volume,omitempty"` // on which it starts
	Format       string `json:"recfm,omitempty"`  // F, FB, V, VB, VS, VBS or U
	RecordLength int    `json:"lrecl,omitempty"`
	BlockSize    int    `json:"blksize,omitempty"`

	part int // which of the data set's volumes this is, from 1
}

func (s DataSet) String() string {
	if s.Name == "" {
		return fmt.Sprintf("data set %d (no labels)", s.Number)
	}
	return fmt.Sprintf("data set %d, %s (RECFM=%s LRECL=%d BLKSIZE=%d) on %s", s.Number, s.Name, s.Format, s.RecordLength, s.BlockSize, s.Volume)
}

// A Reader goes through the data sets of one or more volumes.
type Reader struct {
	nextVolume func() (io.Reader, error)
	image      *image
	volume     string // empty without labels
	set        DataSet
	part       int
	inData     bool
	blocks     int  // of the data set on this volume
	held       bool // the image's current block has yet to be used
}

// NewReader reads the volumes that nextVolume returns, until that returns io.EOF.
func NewReader(nextVolume func() (io.Reader, error)) *Reader {
	return &Reader{nextVolume: nextVolume}
}

// Next moves to the next data set. It returns io.EOF after the last.
func (r *Reader) Next() (DataSet, error) {
	for r.inData {
		if err := r.advance(false); err != nil && !errors.Is(err, io.EOF) {
			return DataSet{}, err
		}
	}
	set, err := r.findDataSet()
	if err == nil {
		r.set, r.part, r.inData, r.blocks = set, set.part, true, 0
	}
	return set, err
}

// Block returns the data set's next block, which is valid until the next call. It returns io.EOF at
// the end of the data set, once the blocks have been counted against the labels.
func (r *Reader) Block() ([]byte, error) {
	if r.set.part > 1 {
		return nil, fmt.Errorf("%s is its part %d: give the volumes in order, from the first", r.set, r.set.part)
	}
	if err := r.advance(true); err != nil {
		return nil, err
	}
	return r.image.expand()
}

func (r *Reader) advance(checkCount bool) error {
	for r.inData {
		switch err := r.step(); {
		case err == nil:
			r.blocks++
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("the tape image stops inside %s, after %d blocks", r.set, r.blocks)
		case !errors.Is(err, errMark):
			return err
		case r.volume == "":
			r.inData = false
		default:
			if err := r.readTrailer(checkCount); err != nil {
				return err
			}
		}
	}
	return io.EOF
}

func (r *Reader) step() error {
	if r.held {
		r.held = false
		return nil
	}
	return r.image.skip()
}

func (r *Reader) findDataSet() (DataSet, error) {
	for ; ; r.image = nil {
		if r.image == nil {
			if err := r.mount(); err != nil {
				return DataSet{}, err
			}
		}
		if r.volume == "" {
			if err := r.step(); !errors.Is(err, errMark) && !errors.Is(err, io.EOF) {
				r.held = true
				return DataSet{Number: r.set.Number + 1}, err
			}
			continue
		}
		labels, err := r.readLabels()
		if err != nil {
			return DataSet{}, err
		}
		if labels["HDR1"] == nil && len(labels) > 0 {
			return DataSet{}, fmt.Errorf("volume %s has no HDR1 label before byte %d", r.volume, r.image.offset)
		}
		// A freshly initialised volume has a header label of zeros.
		if strings.Trim(labels["HDR1"].text(5, 21), "0") != "" {
			set := describe(labels["HDR1"], labels["HDR2"])
			set.Volume = r.volume
			return set, nil
		}
	}
}

func (r *Reader) mount() error {
	in, err := r.nextVolume()
	if err != nil {
		return err
	}
	r.image, r.volume, r.held = &image{in: bufio.NewReader(in)}, "", false
	block, err := r.image.read()
	if errors.Is(err, errMark) || errors.Is(err, io.EOF) {
		return nil
	}
	if first := parseLabel(block); first.id() == "VOL1" {
		r.volume = string(first[4:10])
	} else {
		r.held = true
	}
	return err
}

// readLabels reads up to a tape mark.
func (r *Reader) readLabels() (map[string]label, error) {
	const mostLabels = 32
	labels := map[string]label{}
	for {
		block, err := r.image.read()
		if errors.Is(err, errMark) || errors.Is(err, io.EOF) {
			return labels, nil
		} else if err != nil {
			return nil, err
		}
		l := parseLabel(block)
		if l == nil || len(labels) == mostLabels {
			return nil, fmt.Errorf("volume %s has data before byte %d, where a label should be", r.volume, r.image.offset)
		}
		labels[l.id()] = l
	}
}

func (r *Reader) readTrailer(checkCount bool) error {
	labels, err := r.readLabels()
	if err != nil {
		return err
	}
	trailer, continues := labels["EOV1"]
	if !continues {
		trailer = labels["EOF1"]
	}
	if trailer == nil {
		return fmt.Errorf("%s has no trailer label, so it may be incomplete", r.set)
	}
	// Older systems keep only the count's last six digits.
	if want := trailer.blockCount(); checkCount && want != r.blocks && want != r.blocks%1_000_000 {
		return fmt.Errorf("%s: volume %s has %d blocks of it, but the %s label counts %d", r.set, r.volume, r.blocks, trailer.id(), want)
	}
	if r.inData = continues; continues {
		return r.continueOnNextVolume()
	}
	return nil
}

func (r *Reader) continueOnNextVolume() error {
	last := r.volume
	r.image = nil
	next, err := r.findDataSet()
	switch {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s goes on after volume %s: give its next volume too", r.set, last)
	case err != nil:
		return err
	case next.Name != r.set.Name || next.part != r.part+1:
		return fmt.Errorf("part %d of %s should follow volume %s, but part %d of %s does: give the volumes in order",
			r.part+1, r.set.Name, last, next.part, next)
	}
	r.part, r.blocks = next.part, 0
	return nil
}
