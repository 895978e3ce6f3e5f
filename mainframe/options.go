// Package mainframe reads and writes records whose layout is a COBOL copybook, with exact values.
//
// Open returns a Reader of raw records and their Layout. A Record finds the fields in such bytes and
// reads them without allocating, and a Builder does the reverse. The subpackages parse copybooks,
// convert code pages, frame records, read tapes, and write whole files as JSON lines, CSV or Parquet.
package mainframe

import (
	"fmt"
	"strings"

	"github.com/segno-flow/segno/mainframe/codepage"
	"github.com/segno-flow/segno/mainframe/dataset"
)

// Options has what a copybook doesn't say about a file. The zero value suits fixed records from z/OS.
type Options struct {
	Framing dataset.Options
	// CodePage is 037 if empty.
	CodePage string
	// Record picks one of several 01 levels. Without it they are views of the same bytes.
	Record string
	Tables Tables
	Views  []View
	// LengthField names a field that, plus LengthAdjust, is the length of its record.
	LengthField  string
	LengthAdjust int

	// IEEE reads COMP-1 and COMP-2 as IEEE 754, not as IBM's hexadecimal floats.
	IEEE bool
	// LittleEndian reads COMP-5, pointers and IEEE floats with their low byte first.
	LittleEndian bool
	// KeepPadding keeps the blanks and X'00' at the end of text.
	KeepPadding bool
	// PaddedNumbers accepts display numbers that were typed like text, with blanks or X'00' around them.
	PaddedNumbers bool
	// NullFill has bytes that, like blanks, make a display or packed number null when they fill it.
	NullFill []byte
	// AllowShort makes fields null that lie beyond the end of their record, and shortens text that crosses it.
	AllowShort bool
	// IgnoreExtra accepts bytes at the end of a record that no field explains.
	IgnoreExtra bool
}

// Tables says how much room OCCURS DEPENDING ON takes. If it is empty, that is TablesMax for fixed
// records, TablesPadded for lines, and TablesShrink for the rest.
type Tables string

// The ways to store a table.
const (
	TablesMax    Tables = "max"    // room for every entry
	TablesShrink Tables = "shrink" // only the entries in use, and the record shrinks with them
	TablesPadded Tables = "padded" // only the entries in use, and the record is filled up to its length
)

// A View says which records use one of the items that redefine each other.
type View struct {
	// Name is the item: the first description of the bytes, a REDEFINES, or one of several 01 levels.
	Name string
	// Field is the record's type, or a level-88 name, which needs no Values.
	Field string
	// Values are text, numbers, or hexadecimal such as X'01'. A "*" is any that no other view takes.
	Values []string
}

// ParseView reads VIEW:FIELD=VALUE,VALUE or VIEW:CONDITION.
func ParseView(text string) (View, error) {
	name, rule, _ := strings.Cut(text, ":")
	field, values, hasValues := strings.Cut(rule, "=")
	view := View{Name: strings.TrimSpace(name), Field: strings.TrimSpace(field)}
	if view.Name == "" || view.Field == "" {
		return view, fmt.Errorf("--view %q: write VIEW:FIELD=VALUE, as in CONTACT:REC-TYPE=C", text)
	}
	if hasValues {
		view.Values = strings.Split(values, ",")
	}
	return view, nil
}

// AddViews adds views as ParseView reads them.
func (o *Options) AddViews(texts ...string) error {
	for _, text := range texts {
		view, err := ParseView(text)
		if err != nil {
			return err
		}
		o.Views = append(o.Views, view)
	}
	return nil
}

// Validate reports the mistakes that show without a copybook. NewLayout and Open call it too.
func (o Options) Validate() error {
	switch o.Tables {
	case "", TablesMax, TablesShrink, TablesPadded:
	default:
		return fmt.Errorf("unknown --tables %q: use max, shrink or padded", o.Tables)
	}
	if o.LengthField != "" && o.framed() {
		return fmt.Errorf("--length-field and --recfm %s both give the records' lengths: keep one", o.Framing.Format)
	}
	if _, err := o.page(); err != nil {
		return err
	}
	return o.Framing.Validate()
}

func (o Options) page() (*codepage.Page, error) {
	if o.CodePage == "" {
		return codepage.Lookup("037")
	}
	return codepage.Lookup(o.CodePage)
}

// framed reports whether the file itself marks where each record ends.
func (o Options) framed() bool {
	f := o.Framing.Format
	return f != "" && f != dataset.F && f != dataset.FB
}

// variable reports whether a record's length tells how much of the layout it has.
func (o Options) variable() bool {
	return o.Framing.Format != dataset.Lines && (o.framed() || o.LengthField != "" || o.Tables == TablesShrink)
}

func (o Options) tables() Tables {
	switch {
	case o.Tables != "":
		return o.Tables
	case o.Framing.Format == dataset.Lines:
		return TablesPadded
	case o.variable():
		return TablesShrink
	}
	return TablesMax
}
