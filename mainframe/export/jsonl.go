package export

import (
	"io"

	"github.com/segno-flow/segno/mainframe"
)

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
