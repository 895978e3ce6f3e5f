package export

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/segno-flow/segno/mainframe"
)

type reject struct {
	File       string    `json:"file"`
	Record     int64     `json:"record"`
	FileOffset int64     `json:"fileOffset"`
	Errors     []problem `json:"errors"`
	Data       hexBytes  `json:"data"`
}

type problem struct {
	Field  string   `json:"field,omitempty"`
	Offset int      `json:"offset"`
	Bytes  hexBytes `json:"bytes"`
	Reason string   `json:"reason"`
}

type hexBytes []byte

func (b hexBytes) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%X", []byte(b)), nil }

// problemsOf lists all that is wrong with a record, given what Load returned.
func problemsOf(record *mainframe.Record, loadErr error) []*mainframe.InvalidError {
	if invalid, ok := errors.AsType[*mainframe.InvalidError](loadErr); ok {
		return []*mainframe.InvalidError{invalid}
	}
	return record.Check()
}

func appendReject(dst []byte, record *mainframe.Record, loadErr error) []byte {
	const mostProblems = 20 // keeps a batch's rejects in proportion to its input
	raw, problems := record.Raw(), problemsOf(record, loadErr)
	line := reject{File: raw.File, Record: raw.Number, FileOffset: raw.Offset, Data: raw.Data}
	for _, e := range problems[:min(len(problems), mostProblems)] {
		line.Errors = append(line.Errors, problem{e.Field, e.Offset, e.Bytes, e.Reason})
	}
	text, _ := json.Marshal(line) // nothing in a reject can fail to marshal
	return append(append(dst, text...), '\n')
}
