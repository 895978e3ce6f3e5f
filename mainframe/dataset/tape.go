package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/segno-flow/segno/mainframe/tape"
)

func (r *Reader) openTape(first *file) error {
	volumes := &volumes{paths: r.waiting, progress: &r.read, ready: first}
	paths := append([]string{first.path}, r.waiting...)
	position := 0
	number, err := strconv.Atoi(r.opts.DataSet)
	if err != nil || sizeOf(first.path) >= 0 {
		if position, err = chooseDataSet(paths, r.opts, r.shape); err != nil {
			return err
		}
	}
	r.closer, r.waiting = volumes, nil
	reader := tape.NewReader(volumes.next)
	for seen := 1; r.set == nil; seen++ {
		set, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("the tape has no data set %s", r.opts.DataSet)
		} else if err != nil {
			return err
		}
		if seen == position || position == 0 && set.Number == number {
			r.set = &set
		}
	}
	opts, err := r.opts.withLabels(*r.set)
	if err != nil {
		return err
	}
	stream := &blocks{tape: reader, volumes: volumes, opts: opts}
	r.framer = newFramer(stream, opts, r.shape)
	if r.shape.Measure == nil && opts.FileHeader+opts.FileTrailer == 0 {
		stream.opts = r.framer.Options
	} else {
		stream.opts.RecordLength = 0
	}
	return r.framer.skipFileHeader()
}

// chooseDataSet returns the position, from 1, of the only data set that the options and the layout allow.
func chooseDataSet(paths []string, opts Options, shape Shape) (int, error) {
	if slices.ContainsFunc(paths, func(path string) bool { return sizeOf(path) < 0 }) {
		return 0, errors.New("a tape from a pipe needs --dataset with a number")
	}
	sets, err := List(paths...)
	var fitting []int
	var listing strings.Builder
	for i, set := range sets {
		fmt.Fprintf(&listing, "\n  %s", set)
		if opts.DataSet == "" && (len(sets) == 1 && err == nil || fits(set, opts, shape)) || isNamed(set, opts.DataSet) {
			fitting = append(fitting, i+1)
		}
	}
	if len(fitting) > 1 && opts.DataSet == "" {
		exact := slices.DeleteFunc(slices.Clone(fitting), func(n int) bool { return Format(sets[n-1].Format) != opts.Format })
		if len(exact) == 1 {
			fitting = exact
		}
	}
	switch {
	case len(fitting) == 1 && !errors.Is(err, errNotTape): // damage after the data set does it no harm
		return fitting[0], nil
	case err != nil:
		return 0, err
	case len(sets) == 0:
		return 0, errors.New("the tape has no data sets")
	case opts.DataSet != "":
		return 0, fmt.Errorf("%d data sets match --dataset %s; the tape has:%s", len(fitting), opts.DataSet, &listing)
	}
	return 0, fmt.Errorf("%d data sets fit the options and a layout of %d bytes; choose one with --dataset:%s", len(fitting), shape.Size, &listing)
}

// isNamed allows for labels, which keep only the end of a long name.
func isNamed(set tape.DataSet, name string) bool {
	const kept = 17
	if number, err := strconv.Atoi(name); err == nil {
		return set.Number == number
	}
	return name != "" && strings.EqualFold(set.Name, name[max(0, len(name)-kept):])
}

func fits(set tape.DataSet, opts Options, shape Shape) bool {
	labelled, err := ParseFormat(set.Format)
	size := cmp.Or(opts.RecordLength, opts.longest(shape))
	switch {
	case err != nil:
		return true
	case !agrees(opts.Format, labelled):
		return false
	case labelled.fixed():
		return set.RecordLength == size
	}
	return true
}

// agrees leaves blocking to the labels, which know it better than the user.
func agrees(asked, labelled Format) bool {
	return asked == "" || asked.fixed() == labelled.fixed() && asked.described() == labelled.described()
}

// withLabels returns the options for a data set on a tape, where variable records always are in blocks.
func (o Options) withLabels(set tape.DataSet) (Options, error) {
	if labelled, err := ParseFormat(set.Format); err == nil {
		if !agrees(o.Format, labelled) {
			return o, fmt.Errorf("--recfm %s contradicts the labels of %s: leave it out", o.Format, set)
		}
		if o.Format = labelled; labelled.fixed() {
			o.RecordLength = cmp.Or(o.RecordLength, set.RecordLength)
		}
	}
	if o.Format == V {
		o.Format = VB
	}
	if o.Format == U {
		o.Format, o.RDW = V, BEExclusive
	}
	return o, nil
}
