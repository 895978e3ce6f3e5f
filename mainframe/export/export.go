// Package export writes the records of a mainframe file as JSON lines, CSV or Parquet, and describes
// layouts and single records to people.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
)

// A Format is a kind of output.
type Format string

// The formats.
const (
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
	Parquet   Format = "parquet"
)

// Options for Write. The zero value writes JSON lines on all cores, and stops at an invalid record.
type Options struct {
	Format Format
	// Rejects, if set, gets a JSON line for each invalid record, and writing goes on.
	Rejects io.Writer
	// Workers is the number of goroutines. The output doesn't depend on it.
	Workers int
	// VerbatimCSV leaves out the apostrophe that keeps a spreadsheet from taking text for a formula.
	VerbatimCSV bool
}

// A Summary counts what Write did.
type Summary struct {
	Written, Rejected int64
	// FirstReject is why the first rejected record is invalid.
	FirstReject error
	// Misfits counts, for each view, the times that it was null because it didn't fit the bytes.
	Misfits map[*copybook.Item]int64
	// Guarded counts the CSV texts that got an apostrophe.
	Guarded int64
}

func (s Summary) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "records: %d decoded", s.Written)
	if s.Rejected > 0 {
		fmt.Fprintf(&text, ", %d rejected", s.Rejected)
	}
	views := slices.SortedFunc(maps.Keys(s.Misfits), func(a, b *copybook.Item) int {
		return cmp.Or(a.Offset-b.Offset, a.Pos.Line-b.Pos.Line, strings.Compare(a.Path(), b.Path()))
	})
	for _, view := range views {
		fmt.Fprintf(&text, "\nview %s (line %d): null in %d, where it doesn't fit the bytes", view, view.Pos.Line, s.Misfits[view])
	}
	if len(views) > 0 {
		text.WriteString("\nhint: --view VIEW:FIELD=VALUE chooses views by record type")
	}
	if s.Guarded > 0 {
		fmt.Fprintf(&text, "\ntexts that a spreadsheet would run as formulas: %d, each written after an apostrophe (--csv-verbatim leaves it out)", s.Guarded)
	}
	return text.String()
}

// An output is one file being written.
type output struct {
	// newEncoder is called once for each worker.
	newEncoder func() encoder
	// A batch ends at this many bytes of input, or at this many values if its records had all they can.
	batchBytes, batchValues int
	maxWorkers              int
	close                   func() error
}

// An encoder converts a batch of records while others do the same.
type encoder interface {
	// add keeps nothing of a record for which it returns a *mainframe.InvalidError.
	add(*mainframe.Record) error
	// seal does what is left of the work that needn't wait for the batch's turn.
	seal() error
	// commit writes the batch. Batches commit one at a time, in order.
	commit(*Summary) error
}

// Write converts all that reader has left, in order and in bounded memory. Without Rejects it stops at
// the first invalid record, having written those before it, and the error wraps a *mainframe.InvalidError.
func Write(ctx context.Context, out io.Writer, reader *mainframe.Reader, opts Options) (Summary, error) {
	target, err := newOutput(forBulkWrites(out), reader.Layout(), opts)
	if err != nil {
		return Summary{}, err
	}
	// One worker more than cores keeps them busy while a batch waits for its turn.
	workers := min(cmp.Or(max(opts.Workers, 0), runtime.GOMAXPROCS(0)+1), target.maxWorkers)
	summary, err := newPipeline(reader, target, opts.Rejects).run(ctx, workers)
	if err == nil && target.close != nil {
		err = target.close()
	}
	if _, invalid := errors.AsType[*mainframe.InvalidError](err); invalid {
		err = explain(reader, err)
	}
	if summary.FirstReject != nil {
		summary.FirstReject = explain(reader, summary.FirstReject)
	}
	return summary, err
}

func newOutput(out io.Writer, layout *mainframe.Layout, opts Options) (output, error) {
	switch opts.Format {
	case "", JSONLines:
		return newJSONLines(out), nil
	case CSV:
		return newCSV(out, layout, opts.VerbatimCSV)
	case Parquet:
		return newParquet(out, layout)
	}
	return output{}, fmt.Errorf("unknown format %q: use jsonl, csv or parquet", opts.Format)
}

// explain prefers a hint about the framing, since a wrong framing makes any field look wrong.
func explain(reader *mainframe.Reader, err error) error {
	hint := reader.Advice()
	if invalid, ok := errors.AsType[*mainframe.InvalidError](err); ok {
		hint = cmp.Or(hint, invalid.Hint)
	}
	if hint == "" {
		return err
	}
	return fmt.Errorf("%w\nhint: %s", err, hint)
}
