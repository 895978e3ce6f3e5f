// Package copybook reads COBOL data descriptions and works out where each item lies in its record.
//
// Sizes and alignment are those of IBM's Enterprise COBOL.
package copybook

import (
	"fmt"
	"iter"
	"slices"
)

// Limits of a layout.
const (
	MaxDigits     = 38
	MaxEdited     = 255 // characters of an edited number
	MaxRecordSize = 16 << 20
	MaxSource     = 16 << 20 // bytes in a copybook's file, and in all members that it copies
)

// A Copybook is a parsed layout.
type Copybook struct {
	// Records has the 01 levels. Items that have no 01 level are gathered under a record without a name.
	Records []*Item
	// DecimalComma is true if edited numbers have a comma where their Mask has a point, and the reverse.
	DecimalComma bool
}

// Options has what a COBOL program or its compiler would tell about a copybook.
type Options struct {
	// Paths are folders to search for COPY members, after the folder of the file that names them.
	Paths []string
	// DecimalComma is DECIMAL-POINT IS COMMA.
	DecimalComma bool
	// DoubleByteN is NSYMBOL(DBCS): PIC N holds double-byte EBCDIC, not UTF-16.
	DoubleByteN bool
	// Bits splits the named fields into bit fields, from the highest bit down.
	Bits map[string][]BitField
}

// AddBits adds bit fields as ParseBits reads them. Bits must not be nil.
func (o *Options) AddBits(texts ...string) error {
	for _, text := range texts {
		field, bits, err := ParseBits(text)
		if err != nil {
			return err
		}
		o.Bits[field] = append(o.Bits[field], bits...)
	}
	return nil
}

// Kind is how an item's bytes hold its value.
type Kind uint8

// The kinds of item.
const (
	Group      Kind = iota
	Text            // PIC X or A, and edited text
	National        // UTF-16
	DoubleByte      // double-byte EBCDIC without shift codes
	UTF8            // PIC U
	Zoned           // a digit a byte
	Edited          // a number as it is printed
	Packed          // COMP-3 and COMP-6
	Binary          // COMP, COMP-4, COMP-5, COMP-X and pointers
	Float           // COMP-1 and COMP-2
	Bits            // USAGE BIT
)

func (k Kind) String() string {
	return [...]string{"group", "text", "national", "double-byte", "UTF-8", "zoned", "edited", "packed", "binary", "float", "bits"}[k]
}

// Numeric reports whether items of this kind are numbers.
func (k Kind) Numeric() bool { return k >= Zoned }

// An Item is one entry of a copybook.
type Item struct {
	Level    int
	Name     string // as written; empty for FILLER
	Pos      Position
	Parent   *Item
	Children []*Item
	Kind     Kind
	Picture  string
	Usage    string // in its short form, such as COMP-3, whether stated or inherited

	// Offset counts from 0, to the first entry of each table, with every table at its maximum.
	Offset int
	// Size is in bytes; for a table, of one entry.
	Size int
	// FirstBit counts from the highest bit of the byte at Offset. Digits is then the number of bits.
	FirstBit int

	// The value is the stored digits times ten to the power of -Scale.
	Digits, Scale                     int
	Signed, SignLeading, SignSeparate bool
	// Mask has a symbol for each character of an edited number, with "." for its decimal point.
	Mask string

	Occurs     *Occurs
	Redefines  *Item // the first item that describes the same bytes
	Conditions []Condition
	Renames    []*Item // a record's level-66 items

	clauses clauses
}

// Occurs makes an item a table.
type Occurs struct {
	Min, Max    int
	DependingOn *Item // nil if the table always has Max entries
}

// A Condition is a level-88 name for some values of an item.
type Condition struct {
	Name   string
	Values []Range
}

// A Range has COBOL literals, such as 'A', X'FF', 12, SPACES, ALL '*' or 'A' & 'B'.
// Thru is empty for a single value.
type Range struct{ From, Thru string }

// Load reads a copybook from a file.
func Load(path string, opts Options) (*Copybook, error) {
	text, err := readSource(path, MaxSource)
	if err != nil {
		return nil, fmt.Errorf("read the copybook: %w", err)
	}
	return Parse(path, text, opts)
}

// Parse reads a copybook in fixed or free format. Errors are of type *Error, and cite path.
func Parse(path, text string, opts Options) (*Copybook, error) {
	tokens, err := (&expander{paths: opts.Paths}).expand(path, text)
	if err != nil {
		return nil, err
	}
	records, err := buildRecords(tokens)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, Position{path, 1, 1}.errorf("there are no data items here; a copybook has entries such as 05 NAME PIC X(10)")
	}
	book := &Copybook{Records: records, DecimalComma: opts.DecimalComma}
	return book, book.arrange(opts)
}

// Size returns the bytes of the longest record.
func (c *Copybook) Size() (size int) {
	for _, record := range c.Records {
		size = max(size, record.Span())
	}
	return size
}

// All yields the item and all below it, in the copybook's order.
func (it *Item) All() iter.Seq[*Item] {
	return func(yield func(*Item) bool) { it.visit(yield) }
}

func (it *Item) visit(yield func(*Item) bool) bool {
	return yield(it) && !slices.ContainsFunc(it.Children, func(child *Item) bool { return !child.visit(yield) })
}

// Within reports whether the item is group or lies below it.
func (it *Item) Within(group *Item) bool {
	return it != nil && (it == group || it.Parent.Within(group))
}

// Span returns the bytes that the item takes, with all its entries if it is a table.
func (it *Item) Span() int {
	entries := 1
	if it.Occurs != nil {
		entries = it.Occurs.Max
	}
	if it.Kind == Bits {
		return (it.FirstBit + it.Digits*entries + 7) / 8
	}
	return it.Size * entries
}

// String returns the name, or FILLER.
func (it *Item) String() string {
	if it.Name == "" {
		return "FILLER"
	}
	return it.Name
}

// Path returns the name after those of its groups, joined by dots.
func (it *Item) Path() string {
	path := it.String()
	for group := it.Parent; group != nil; group = group.Parent {
		if group.Name != "" {
			path = group.Name + "." + path
		}
	}
	return path
}
