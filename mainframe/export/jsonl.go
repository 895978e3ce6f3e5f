package export

import (
	"io"

	"github.com/segno-flow/segno/mainframe"
)

// textOutput has batches that fit a core's cache.
func textOutput(newEncoder func() encoder) output {
	return output{newEncoder: newEncoder, batchBytes: 256 << 10, batchValues: 64 << 10, maxWorkers: 32}
}

// lines is a batch of text on its way out.
type lines struct {
	out  io.Writer
	text []byte
}

func (l *lines) seal() error { return nil }

func (l *lines) commit(*Summary) error {
	_, err := l.out.Write(l.text)
	l.text = l.text[:0]
	return err
}

type jsonEncoder struct{ lines }

func newJSONLines(out io.Writer) output {
	return textOutput(func() encoder { return &jsonEncoder{lines{out: out}} })
}

func (e *jsonEncoder) add(record *mainframe.Record) (err error) {
	if e.text, err = record.AppendJSON(e.text); err == nil {
		e.text = append(e.text, '\n')
	}
	return err
}
