package export

import (
	"fmt"
	"io"

	"github.com/segno-flow/segno/internal/spreadsheet"
	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
)

// csvEncoder writes RFC 4180 itself, because encoding/csv can't tell null (nothing) from empty text ("").
type csvEncoder struct {
	lines
	verbatim bool
	guarded  int64
	value    []byte
}

func newCSV(out io.Writer, layout *mainframe.Layout, verbatim bool) (output, error) {
	header := &csvEncoder{verbatim: verbatim}
	for _, f := range layout.Root().Members {
		header.addColumns(f, f.Name, f.Item.Occurs != nil)
	}
	header.endLine()
	if _, err := out.Write(header.text); err != nil {
		return output{}, fmt.Errorf("write the output: %w", err)
	}
	return textOutput(func() encoder { return &csvEncoder{lines: lines{out: out}, verbatim: verbatim} }), nil
}

func (e *csvEncoder) addColumns(f *mainframe.Field, path string, table bool) {
	switch {
	case table:
		for i := range f.Item.Occurs.Max {
			e.addColumns(f, fmt.Sprintf("%s[%d]", path, i+1), false)
		}
	case f.Item.Kind == copybook.Group:
		for _, member := range f.Members {
			e.addColumns(member, path+"."+member.Name, member.Item.Occurs != nil)
		}
	default:
		e.addText([]byte(path))
	}
}

func (e *csvEncoder) add(record *mainframe.Record) error {
	start, guarded := len(e.text), e.guarded
	if err := e.addValue(record.Root()); err != nil {
		e.text, e.guarded = e.text[:start], guarded
		return err
	}
	e.endLine()
	return nil
}

// endLine replaces the comma that follows every value.
func (e *csvEncoder) endLine() { e.text[len(e.text)-1] = '\n' }

func (e *csvEncoder) addValue(v mainframe.Value) (err error) {
	switch f := v.Field(); {
	case v.IsTable():
		for i := 0; i < f.Item.Occurs.Max && err == nil; i++ {
			err = e.addValue(v.Entry(i))
		}
	case f.Item.Kind == copybook.Group:
		for i := 0; i < len(f.Members) && err == nil; i++ {
			err = e.addValue(v.Member(i))
		}
	case f.Item.Kind.Numeric() || v.IsNull():
		e.text, err = v.AppendText(e.text)
		e.text = append(e.text, ',')
	default:
		e.value, err = v.AppendText(e.value[:0])
		e.addText(e.value)
	}
	return err
}

func (e *csvEncoder) addText(text []byte) {
	quoted := len(text) == 0 || needsQuotes(text)
	if quoted {
		e.text = append(e.text, '"')
	}
	if !e.verbatim && spreadsheet.StartsFormula(text) {
		e.text = append(e.text, '\'')
		e.guarded++
	}
	if !quoted {
		e.text = append(append(e.text, text...), ',')
		return
	}
	for _, c := range text {
		if e.text = append(e.text, c); c == '"' {
			e.text = append(e.text, c)
		}
	}
	e.text = append(e.text, '"', ',')
}

// quotable includes the separators that spreadsheets use in place of a comma.
var quotable = [256]bool{',': true, '"': true, '\n': true, '\r': true, ';': true, '\t': true}

func needsQuotes(text []byte) bool {
	for _, c := range text {
		if quotable[c] {
			return true
		}
	}
	return false
}

func (e *csvEncoder) commit(s *Summary) error {
	s.Guarded, e.guarded = s.Guarded+e.guarded, 0
	return e.lines.commit(s)
}
