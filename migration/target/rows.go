package target

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/migration/amount"
)

// Value is a cell. The zero Value is null. Dates and times are text, in the form of ISO 8601.
type Value struct {
	Text  string
	Int   int64
	Scale int16
	Kind  Kind
}

// Kind says which fields of a Value count.
type Kind uint8

// The kinds of value.
const (
	Null       Kind = iota
	Text            // Text
	Number          // Int × 10^-Scale, with a scale from 0 to 18
	LongNumber      // Text, for a number that is too long for that
	Bool            // Int is 0 or 1
)

// Append appends the value as plain text, and nothing for null.
func (v Value) Append(dst []byte) []byte {
	switch {
	case v.Kind == Number && v.Scale == 0:
		return strconv.AppendInt(dst, v.Int, 10)
	case v.Kind == Number:
		return mainframe.NewDecimal(v.Int, int(v.Scale)).Append(dst)
	case v.Kind == Bool:
		return strconv.AppendBool(dst, v.Int != 0)
	}
	return append(dst, v.Text...)
}

// AddTo adds a number, or a text that is one, to a sum.
func (v Value) AddTo(sum *amount.Sum) error {
	if v.Kind == Number || v.Kind == Null {
		sum.Add(v.Int, int(v.Scale))
		return nil
	}
	return sum.AddText(v.Text)
}

// Rows are rows of one table, cell after cell.
type Rows struct {
	Table *Table
	Cells []Value
}

// Len returns the number of rows.
func (r Rows) Len() int { return len(r.Cells) / len(r.Table.Columns) }

// Row returns a row's cells.
func (r Rows) Row(i int) []Value { return r.Slice(i, i+1).Cells }

// Slice returns some of the rows, without copying.
func (r Rows) Slice(from, to int) Rows {
	width := len(r.Table.Columns)
	return Rows{r.Table, r.Cells[from*width : to*width : to*width]}
}

// All yields each row's cells.
func (r Rows) All() iter.Seq[[]Value] { return slices.Chunk(r.Cells, len(r.Table.Columns)) }

// Position returns the index of a column, or -1. Case counts only where it tells columns apart.
func (t *Table) Position(column string) int {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == column }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, column) })
}

// Positions returns the indexes of columns, or nil unless the table has them all.
func (t *Table) Positions(columns []string) (found []int) {
	for _, name := range columns {
		if found = append(found, t.Position(name)); found[len(found)-1] < 0 {
			return nil
		}
	}
	return found
}

// KeyOf returns one value that stands for some of a row's cells. It is null if any of them is.
func KeyOf(row []Value, columns []int) Value {
	if len(columns) == 1 {
		return row[columns[0]]
	}
	var key []byte
	for _, column := range columns {
		if row[column].Kind == Null {
			return Value{}
		}
		key = append(row[column].Append(key), 0xFF) // which no text has
	}
	return Value{Kind: Text, Text: string(key)}
}

// AppendJSON appends a row as an object.
func (t *Table) AppendJSON(dst []byte, row []Value) []byte {
	for i, v := range row {
		dst, _ = jsontext.AppendQuote(append(dst, "{,"[min(i, 1)]), t.Columns[i].Name) // all text is UTF-8
		switch dst = append(dst, ':'); v.Kind {
		case Null:
			dst = append(dst, "null"...)
		case Text:
			dst, _ = jsontext.AppendQuote(dst, v.Text)
		default:
			dst = v.Append(dst)
		}
	}
	return append(dst, '}')
}
