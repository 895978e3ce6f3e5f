package export

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A layoutRow is one item. Its size takes in all the entries of a table.
type layoutRow struct {
	Level   int    `json:"level"`
	Name    string `json:"name"`
	Path    string `json:"path"`
	Offset  int    `json:"offset"`
	Size    int    `json:"size"`
	Kind    string `json:"kind"`
	Picture string `json:"picture,omitempty"`
	Notes   string `json:"notes,omitempty"`
	depth   int
}

// WriteLayout lists each item with its offset and size, as a table or as JSON.
func WriteLayout(out io.Writer, book *copybook.Copybook, asJSON bool) error {
	var rows []layoutRow
	for _, record := range book.Records {
		for _, it := range slices.Concat(slices.Collect(record.All()), record.Renames) {
			rows = append(rows, describeItem(it))
		}
	}
	if asJSON {
		return json.NewEncoder(out).Encode(rows)
	}
	table := newTable(out)
	fmt.Fprintln(table, "ITEM\tOFFSET\tSIZE\tPOSITIONS\tKIND\tPICTURE")
	for _, r := range rows {
		fmt.Fprintf(table, "%*s%02d %s\t%d\t%d\t%d-%d\t%s\t%s\n",
			2*r.depth, "", r.Level, r.Name, r.Offset, r.Size, r.Offset+1, r.Offset+r.Size, r.Kind, strings.TrimSpace(r.Picture+" "+r.Notes))
	}
	fmt.Fprintf(table, "\nA record has up to %d bytes.\n", book.Size())
	return table.Flush()
}

func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

func describeItem(it *copybook.Item) layoutRow {
	row := layoutRow{Level: it.Level, Name: it.String(), Path: it.Path(), Offset: it.Offset, Size: it.Span(), Kind: it.Kind.String(), Picture: it.Picture}
	for group := it.Parent; group != nil; group = group.Parent {
		row.depth++
	}
	if it.Parent != nil && slices.Contains(it.Parent.Renames, it) {
		row.Kind = "renames"
	}
	var notes []string
	if it.Kind == copybook.Bits {
		notes = append(notes, fmt.Sprintf("from bit %d", it.FirstBit))
	} else if it.Usage != "" && it.Kind != copybook.Group {
		notes = append(notes, it.Usage)
	}
	if o := it.Occurs; o != nil && o.DependingOn != nil {
		notes = append(notes, fmt.Sprintf("OCCURS %d TO %d DEPENDING ON %s", o.Min, o.Max, o.DependingOn))
	} else if o != nil {
		notes = append(notes, fmt.Sprintf("OCCURS %d", o.Max))
	}
	if it.Redefines != nil {
		notes = append(notes, "REDEFINES "+it.Redefines.String())
	}
	row.Notes = strings.Join(notes, " ")
	return row
}
