package main

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

type decodeCopybookFlags struct {
	Copybook     string   `short:"c" placeholder:"FILE" help:"The COBOL layout of the records."`
	CopyPath     []string `placeholder:"DIR" sep:"none" help:"A folder to search for COPY members."`
	DecimalComma bool     `help:"The program has DECIMAL-POINT IS COMMA."`
	NSymbol      string   `name:"nsymbol" enum:"national,dbcs" default:"national" help:"PIC N is UTF-16 (national) or double-byte EBCDIC (dbcs)."`
	Bits         []string `placeholder:"FIELD=NAME:WIDTH,..." sep:"none" help:"Split a field into bit fields, from its highest bit."`
}

type decodeFramingFlags struct {
	Recfm         string `placeholder:"F" help:"F, FB, V, VB, VBS, U or lines. By default F, or what a tape's labels say."`
	RDW           string `name:"rdw" placeholder:"ibm" help:"The form of descriptor words: ibm, be-exclusive, le or le-exclusive. Without --recfm, it implies V."`
	Lrecl         int    `placeholder:"N" help:"The length of fixed records, if not the layout's."`
	LengthField   string `placeholder:"FIELD" help:"A field that holds its record's length."`
	LengthAdjust  int    `placeholder:"N" help:"Add this to the length field."`
	FileHeader    int    `placeholder:"BYTES" help:"Pass over the start of each file."`
	FileTrailer   int    `placeholder:"BYTES" help:"Pass over the end of each file."`
	RecordHeader  int    `placeholder:"BYTES" help:"Pass over the start of each record."`
	RecordTrailer int    `placeholder:"BYTES" help:"Pass over the end of each record."`
	SkipFirst     int    `placeholder:"RECORDS" help:"Pass over header records."`
	SkipLast      int    `placeholder:"RECORDS" help:"Pass over trailer records."`
	Dataset       string `placeholder:"NUMBER|NAME" help:"The data set on a tape. By default, the only one that fits the layout."`
	Plain         bool   `help:"Read the data as it is, even if it starts like gzip, a tape image or, under --recfm V, blocks."`
}

type decodeValueFlags struct {
	Codepage      string   `default:"037" help:"An EBCDIC page such as 037, 273, 1047, 1140 or 930, or ascii, latin1 or utf8."`
	Record        string   `placeholder:"NAME" help:"Read one of several 01 levels."`
	View          []string `placeholder:"VIEW:FIELD=VALUE,..." sep:"none" help:"Choose a REDEFINES or an 01 level by record type."`
	Tables        string   `placeholder:"MODE" help:"The room that DEPENDING ON tables take: max, shrink or padded. By default max in fixed records, shrink in variable ones."`
	Float         string   `enum:"ibm,ieee" default:"ibm" help:"COMP-1 and COMP-2 are hexadecimal (ibm) or IEEE 754 (ieee)."`
	LittleEndian  bool     `help:"COMP-5 and IEEE floats have their low byte first."`
	KeepPadding   bool     `help:"Keep the blanks and X'00' at the end of text."`
	PaddedNumbers bool     `help:"Accept display numbers with blanks or X'00' around their digits."`
	NullFill      []string `placeholder:"HEX" help:"Bytes, such as 00,FF, that make a display or packed number null when they fill it."`
	AllowShort    bool     `help:"Make fields beyond the end of a record null."`
	IgnoreExtra   bool     `help:"Accept bytes at the end of a record that the layout doesn't explain."`
}

func (f decodeCopybookFlags) options() (copybook.Options, error) {
	opts := copybook.Options{Paths: f.CopyPath, DecimalComma: f.DecimalComma, DoubleByteN: f.NSymbol == "dbcs", Bits: map[string][]copybook.BitField{}}
	return opts, opts.AddBits(f.Bits...)
}

func (f decodeValueFlags) options(framing decodeFramingFlags) (opts mainframe.Options, err error) {
	opts = mainframe.Options{
		CodePage: f.Codepage, Record: f.Record, Tables: mainframe.Tables(f.Tables), IEEE: f.Float == "ieee", LittleEndian: f.LittleEndian,
		KeepPadding: f.KeepPadding, PaddedNumbers: f.PaddedNumbers, AllowShort: f.AllowShort, IgnoreExtra: f.IgnoreExtra,
		LengthField: framing.LengthField, LengthAdjust: framing.LengthAdjust,
	}
	if opts.Framing, err = framing.options(); err != nil {
		return opts, err
	}
	if opts.NullFill, err = hex.DecodeString(strings.Join(f.NullFill, "")); err != nil {
		return opts, fmt.Errorf("--null-fill takes bytes in hexadecimal, such as 00,FF: %w", err)
	}
	if err := opts.AddViews(f.View...); err != nil {
		return opts, err
	}
	return opts, opts.Validate()
}

func (f decodeFramingFlags) options() (opts dataset.Options, err error) {
	opts = dataset.Options{
		RDW: dataset.RDW(f.RDW), RecordLength: f.Lrecl, DataSet: f.Dataset, Plain: f.Plain, SkipFirst: f.SkipFirst, SkipLast: f.SkipLast,
		FileHeader: f.FileHeader, FileTrailer: f.FileTrailer, RecordHeader: f.RecordHeader, RecordTrailer: f.RecordTrailer,
	}
	err = opts.SetFormat(f.Recfm)
	return opts, err
}
