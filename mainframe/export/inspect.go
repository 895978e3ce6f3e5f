package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/dataset"
)

// Inspect shows the bytes of the record with this number beside its fields. If the record is invalid,
// it shows what it can and returns the first fault.
func Inspect(ctx context.Context, out io.Writer, reader *mainframe.Reader, number int64) error {
	raw, err := seek(ctx, reader, number)
	if err != nil {
		return err
	}
	record := reader.Layout().NewRecord()
	problems := problemsOf(record, record.Load(raw))

	table := newTable(out)
	fmt.Fprintf(table, "record %d: %d bytes from byte %d of %s\n\n", raw.Number, len(raw.Data), raw.Offset, raw.File)
	fmt.Fprintln(table, "OFFSET\tSIZE\tFIELD\tBYTES\tVALUE")
	shown := 0
	for v := range record.Root().All() {
		writeBytes(table, shown, raw.Data[shown:max(shown, v.Offset())], "-", "")
		writeBytes(table, v.Offset(), v.Bytes(), v.Path(), describeValue(v))
		shown = max(shown, v.Offset()+len(v.Bytes()))
	}
	writeBytes(table, shown, raw.Data[shown:], "-", "")
	for _, view := range record.Misfits() {
		fmt.Fprintf(table, "view %s (line %d) doesn't fit the bytes\n", view, view.Pos.Line)
	}
	if err := table.Flush(); err != nil || len(problems) == 0 {
		return err
	}
	return explain(reader, problems[0])
}

func seek(ctx context.Context, reader *mainframe.Reader, number int64) (dataset.Record, error) {
	for last := int64(0); ctx.Err() == nil; {
		raw, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return raw, fmt.Errorf("there is no record %d to read; the last is %d", number, last)
		}
		if last = raw.Number; err != nil || last == number {
			return raw, err
		}
	}
	return dataset.Record{}, ctx.Err()
}

func writeBytes(table io.Writer, offset int, data []byte, name, value string) {
	const bytesPerLine = 16
	head := fmt.Sprintf("%d\t%d\t%s", offset, len(data), name)
	for line := range slices.Chunk(data, bytesPerLine) {
		fmt.Fprintf(table, "%s\t%X\t%s\n", head, line, value)
		head, value = "\t\t", ""
	}
}

func describeValue(v mainframe.Value) string {
	text, err := v.AppendText(nil)
	if invalid, ok := errors.AsType[*mainframe.InvalidError](err); ok {
		return "INVALID: " + invalid.Reason
	}
	switch {
	case !v.Field().Item.Kind.Numeric():
		return strconv.Quote(string(text))
	case len(text) == 0:
		return "null"
	}
	return string(text)
}
