package dataset

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/segno-flow/segno/mainframe/tape"
)

var errNotTape = errors.New("not an AWS or HET tape image")

// List returns the data sets on the volumes of a tape. With an error, it returns those found before it.
func List(paths ...string) (sets []tape.DataSet, err error) {
	volumes := &volumes{paths: paths, progress: new(atomic.Int64)}
	defer volumes.Close()
	for reader := tape.NewReader(volumes.next); ; {
		set, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return sets, nil
		} else if err != nil {
			return sets, err
		}
		sets = append(sets, set)
	}
}

// volumes opens tape images one after another.
type volumes struct {
	paths    []string
	progress *atomic.Int64
	ready    *file // the first, if it is already open
	current  *file
}

func (v *volumes) next() (_ io.Reader, err error) {
	if err := v.current.verify(); err != nil {
		return nil, err
	}
	v.Close()
	if v.current, v.ready = v.ready, nil; v.current != nil {
		return v.current, nil
	}
	if len(v.paths) == 0 {
		return nil, io.EOF
	}
	if v.current, err = openFile(v.paths[0], false, v.progress); err != nil {
		return nil, err
	}
	if v.paths = v.paths[1:]; !v.current.isTape {
		return nil, fmt.Errorf("%s is %w", v.current.path, errNotTape)
	}
	return v.current, nil
}

func (v *volumes) Close() error {
	if v.current == nil {
		return nil
	}
	defer func() { v.current = nil }()
	return v.current.Close()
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
