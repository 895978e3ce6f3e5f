package dataset

import (
	"errors"
	"fmt"
	"io"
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
