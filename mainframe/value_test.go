package mainframe_test

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/codepage"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func newLayout(t failer, text string, opts mainframe.Options) *mainframe.Layout {
	t.Helper()
	book, err := copybook.Parse("test.cpy", text, copybook.Options{})
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	layout, err := mainframe.NewLayout(book, opts)
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	return layout
}

// bytesOf reads hexadecimal, with text in code page 037 between single quotes.
func bytesOf(text string) (data []byte) {
	for i, part := range strings.Split(text, "'") {
		if i%2 == 0 {
			data = append(data, testenv.Must(hex.DecodeString(strings.ReplaceAll(part, " ", "")))...)
		} else {
			data = testenv.Must(testenv.Must(codepage.Lookup("037")).Encode(data, part))
		}
	}
	return data
}

// decode returns the record as JSON, or the error's text.
func decode(record *mainframe.Record, data []byte) string {
	err := record.Load(dataset.Record{Number: 1, Data: data})
	line := make([]byte, 0, 1<<10)
	if err == nil {
		line, err = record.AppendJSON(line)
	}
	if err != nil {
		return err.Error()
	}
	return string(line)
}

const invalid = "invalid"

func checkValues(t *testing.T, opts mainframe.Options, cases [][3]string) {
	t.Helper()
	for _, c := range cases {
		// The filler puts the field far enough into the record for every fast path.
		layout := newLayout(t, "05 FILLER PIC X(8). 05 F "+c[0]+".", opts)
		data := bytesOf("FFFFFFFFFFFFFFFF" + c[1])
		record := layout.NewRecord()
		got := strings.TrimSuffix(strings.TrimPrefix(decode(record, data), `{"F":`), "}")
		if len(record.Check()) > 0 && strings.HasPrefix(got, fmt.Sprintf("record 1, field F, offset 8 (byte 8 of the file), bytes %X: ", data[8:])) {
			got = invalid
		}
		if got != c[2] || len(data) != layout.Size() {
			t.Errorf("%s (%d bytes) of %s is %s, want %s", c[0], layout.Size()-8, c[1], got, c[2])
		}
	}
}

func TestZonedNumbers(t *testing.T) {
	checkValues(t, mainframe.Options{}, [][3]string{
		{"PIC 9(3)", "F0F0F0", "0"}, {"PIC 9(3)", "404040", "null"}, {"PIC 9(3)", "000000", invalid},
		{"PIC 9(3)", "40F1F2", invalid}, {"PIC 9(3)", "F3F300", invalid}, {"PIC 9", "'D'", invalid}, {"PIC 99", "F1FA", invalid},
		{"PIC S9V99", "F1F2D3", "-1.23"}, {"PIC S9V99", "F1F2C0", "1.20"}, {"PIC S9V99", "F1F2F3", "1.23"}, {"PIC S9V99", "F0F0D0", "0.00"},
		{"PIC S99", "D1F2", invalid}, {"PIC S99", "F140", invalid}, {"PIC S99 SIGN LEADING", "D1F2", "-12"},
		{"PIC S99 LEADING SEPARATE", "'-12'", "-12"}, {"PIC S99 TRAILING SEPARATE", "'12+'", "12"},
		{"PIC S99 TRAILING SEPARATE", "'12 '", invalid}, {"PIC S99 TRAILING SEPARATE", "'   '", "null"},
		{"PIC 99PP", "'12'", "1200"}, {"PIC 99PP", "'00'", "0"}, {"PIC PP99", "'12'", "0.0012"},
		{"PIC S9(20)V9(18)", "'9999999999999999999999999999999999999R'", "-99999999999999999999.999999999999999999"},
		{"PIC S99 USAGE NATIONAL LEADING SEPARATE", "002D00310032", "-12"}, {"PIC 99 NATIONAL", "00200020", "null"},
	})
	checkValues(t, mainframe.Options{CodePage: "273"}, [][3]string{{"PIC S99", "F1D0", "-10"}, {"PIC S9.9", "F14BD0", "-1.0"}})
	checkValues(t, mainframe.Options{CodePage: "ascii"}, [][3]string{
		{"PIC S99", "317D", "-10"}, {"PIC S99", "3142", "12"}, {"PIC S99", "3172", "-12"}, {"PIC 99", "2020", "null"}, {"PIC 99", "3144", invalid},
	})
}

func TestPackedNumbers(t *testing.T) {
	checkValues(t, mainframe.Options{}, [][3]string{
		{"PIC SVPP9(5) COMP-3", "06547C", "0.0006547"}, {"PIC S9(7)PPPV COMP-3", "1234567D", "-1234567000"},
		{"PIC S9V99 COMP-3", "000D", "0.00"}, {"PIC S9V99 COMP-3", "005B", "-0.05"}, {"PIC S9V99 COMP-3", "4040", "null"},
		{"PIC S999 COMP-3", "0000", invalid}, {"PIC S999 COMP-3", "1A3C", invalid}, {"PIC 999 COMP-3", "123D", invalid},
		{"PIC 999 COMP-3", "123C", "123"}, {"PIC 999 COMP-3", "123E", "123"}, {"PIC S99 COMP-3", "123C", invalid}, {"PIC 9(4) COMP-6", "4040", "4040"},
		{"PIC S9(37)V9 COMP-3", "012345678901234567890123456789012345678D", "-1234567890123456789012345678901234567.8"},
	})
}

// A null fill that could be a number turns the fast path for packed numbers off, which leaves the plain one to compare with.
func TestFastPackedAgreesWithPlain(t *testing.T) {
	bothWays := func(record *mainframe.Record, data []byte) string {
		line := decode(record, data)
		d, ok, err := record.Root().Member(0).Decimal()
		return fmt.Sprint(line, d, ok, err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for digits := 1; digits <= 16; digits++ {
		for scale := range digits + 1 {
			picture := []string{"", "S"}[random.IntN(2)] + strings.Repeat("9", digits-scale) + "V" + strings.Repeat("9", scale)
			text := fmt.Sprintf("05 FILLER PIC X(%d). 05 F PIC %s COMP-3.", 1+random.IntN(9), picture)
			layout := newLayout(t, text, mainframe.Options{})
			fast, plain := layout.NewRecord(), newLayout(t, text, mainframe.Options{NullFill: []byte{0x9E}}).NewRecord()
			for range 200 {
				halves := []byte(strings.Repeat("0", 2*layout.Size()-1) + string("CDFAB3"[random.IntN(6)]))
				for i := random.IntN(len(halves)); i < len(halves)-1; i++ {
					halves[i] = "01234567890123456789012345678901234567890123456789AF"[random.IntN(52)]
				}
				if got, want := bothWays(fast, bytesOf(string(halves))), bothWays(plain, bytesOf(string(halves))); got != want {
					t.Fatalf("%s of %s is %s, want %s", picture, halves, got, want)
				}
			}
		}
	}
}

// Runs meet blanks, invalid numbers, views, tables that shrink, and the end of a short record.
func TestPackedRunsAgreeWithPlain(t *testing.T) {
	const text = `05 A PIC S9V99 COMP-3. 05 N PIC 999 COMP-3. 05 G COMP-3. 10 T PIC S99V9 OCCURS 0 TO 150 DEPENDING N.
		10 B PIC S999. 10 C PIC S999. 10 D REDEFINES C PIC 999. 10 E PIC SV999. 10 PIC 999. 10 F PIC S999.
		10 A-NAME-THAT-IS-FAR-TOO-LONG-FOR-THE-ROOM-OF-A-KEY PIC S999. 10 H OCCURS 2. 15 I PIC S999. 15 J PIC S999.`
	opts := mainframe.Options{Framing: variable, AllowShort: true}
	fast := newLayout(t, text, opts).NewRecord()
	opts.NullFill = []byte{0x9E}
	plain, random, valid := newLayout(t, text, opts).NewRecord(), rand.New(rand.NewPCG(1, 1)), 0
	for range 500 {
		entries := random.IntN(151)
		halves := fmt.Sprintf("120D%03dF", entries)
		for range entries + 10 - random.IntN(4) {
			switch n := random.IntN(1000); {
			case n == 0:
				halves += "1A2C"
			case n < 30:
				halves += "4040"
			default:
				halves += fmt.Sprintf("%03d%c", n%(1<<random.IntN(11)), "CD"[random.IntN(2)])
			}
		}
		got, want := decode(fast, bytesOf(halves)), decode(plain, bytesOf(halves))
		if got != want {
			t.Fatalf("%s\ngot  %s\nwant %s", halves, got, want)
		}
		if got[0] == '{' {
			valid++
		}
	}
	if valid < 400 {
		t.Errorf("only %d records were valid", valid)
	}
}

func TestBinaryNumbersAndFloats(t *testing.T) {
	checkValues(t, mainframe.Options{}, [][3]string{
		{"PIC 9(9) COMP-5", "FFFFFFFF", "4294967295"}, {"PIC S9(9) COMP-5", "FFFFFFFF", "-1"}, {"PIC 9(4) COMP", "4040", "16448"},
		{"PIC S9(16)V99 COMP", "8000000000000000", "-92233720368547758.08"}, {"PIC 9(18) BINARY", "FFFFFFFFFFFFFFFF", "18446744073709551615"},
		{"PIC S9(20) COMP", "FF0000000000000000", "-18446744073709551616"}, {"PIC 9(38) COMP", strings.Repeat("FF", 16), invalid},
		{"PIC S9(4) COMP-9", "FEFF", "-2"},
		{"COMP-1", "41480000", "4.5"}, {"COMP-1", "C13C0000", "-3.75"}, {"COMP-1", "80000000", "0"}, {"COMP-1", "40404040", "0.250980377197265625"},
		{"COMP-2", "4EFFFFFFFFFFFFFF", "72057594037927935"},
	})
	checkValues(t, mainframe.Options{IEEE: true}, [][3]string{
		{"COMP-1", "3DCCCCCD", "0.1"}, {"COMP-2", "C00E000000000000", "-3.75"}, {"COMP-1", "7FC00000", invalid}, {"COMP-1", "7F7FFFFF", "3.4028235e+38"},
		{"COMP-1", "80000000", "0"},
	})
	checkValues(t, mainframe.Options{IEEE: true, LittleEndian: true}, [][3]string{
		{"COMP-1", "CDCCCC3D", "0.1"}, {"PIC 9(4) COMP-5", "0100", "1"}, {"PIC 9(4) COMP", "0100", "256"},
	})
}

func TestHexFloatsAreExactAtEveryExponent(t *testing.T) {
	record := newLayout(t, "05 F COMP-2.", mainframe.Options{}).NewRecord()
	for exponent := range 128 {
		for _, fraction := range []uint64{1, 1<<56 - 1, 0x123456789ABCDE} {
			line := decode(record, bytesOf(fmt.Sprintf("%02X%014X", exponent, fraction)))
			got, _ := new(big.Rat).SetString(line[len(`{"F":`) : len(line)-1])
			want, _ := new(big.Float).SetMantExp(new(big.Float).SetUint64(fraction), 4*(exponent-64)-56).Rat(nil)
			if got == nil || got.Cmp(want) != 0 {
				t.Fatalf("%02X%014X is %s", exponent, fraction, line)
			}
		}
	}
}

func TestEditedNumbers(t *testing.T) {
	checkValues(t, mainframe.Options{}, [][3]string{
		{"PIC $$,$$9.99CR", "'$1,234.50CR'", "-1234.50"}, {"PIC $$,$$9.99DB", "'    $4.50  '", "4.50"}, {"PIC **,**9.99", "'****12.00'", "12.00"},
		{"PIC ---9", "'  -7'", "-7"}, {"PIC ZZ9-", "' 12-'", "-12"}, {"PIC ZZ.ZZ", "'  .05'", "0.05"}, {"PIC ZZZ", "'   '", "null"},
		{"PIC 99/99", "'12/31'", "1231"}, {"PIC +9(3)V99", "'-12345'", "-123.45"}, {"PIC S99.9", "'12.L'", "-12.3"},
		{"PIC 9(5).99", "'7.5     '", "7.50"}, {"PIC 9(5).99", "'75      '", invalid}, {"PIC 9(5).99", "'1.234   '", invalid},
		{"PIC $**,***.**", "'*******.**'", "0.00"}, {"PIC $**.**CR", "'$**.****'", "0.00"}, {"PIC **9.99", "'***.**'", invalid},
		{"PIC ZZZZ.ZZ", "'     12'", invalid}, {"PIC ZZZZ.ZZ", "'       '", "null"}, {"PIC ***.**", "'***.5*'", invalid},
		{"PIC ZZ9", "'1 2'", invalid}, {"PIC ZZ9", "'12 '", invalid}, {"PIC ZZ9", "' -2'", invalid}, {"PIC --9", "'--2'", invalid},
		{"PIC ZZ9.99", "' -1.00'", invalid}, {"PIC 999-99", "'123-45'", `"123-45"`}, {"PIC +9.9E+99", "'+1.5E-03'", `"+1.5E-03"`},
	})
	book := testenv.Must(copybook.Parse("a.cpy", "05 F PIC Z.ZZ9,99.", copybook.Options{DecimalComma: true}))
	if got := decode(testenv.Must(mainframe.NewLayout(book, mainframe.Options{})).NewRecord(), bytesOf("'1.234,50'")); got != `{"F":1234.50}` {
		t.Errorf("with a decimal comma: %s", got)
	}
}

func TestLenientNumbers(t *testing.T) {
	checkValues(t, mainframe.Options{PaddedNumbers: true, NullFill: []byte{0, 0xFF}}, [][3]string{
		{"PIC 999", "F3F300", "33"}, {"PIC S9V99", "' 1K'", "-0.12"}, {"PIC S999", "' -1'", "-1"}, {"PIC 9V99", "'1.5'", "1.50"},
		{"PIC 9V99", "'12 '", invalid}, {"PIC 999", "'1 2'", invalid}, {"PIC 999", "' -1'", invalid}, {"PIC 999", "' 1D'", invalid},
		{"PIC 999", "FFFFFF", "null"}, {"PIC 999 COMP-3", "0000", "null"}, {"PIC 999 COMP", "0000", "0"},
		{"PIC 99 COMP-6", "FF", "null"}, {"PIC 99 COMP-6", "00", "0"},
	})
	record := newLayout(t, "05 F PIC 99.", mainframe.Options{PaddedNumbers: true}).NewRecord()
	if got := decode(record, bytesOf("0040")); got != `{"F":null}` || !record.Root().Member(0).IsNull() {
		t.Errorf("a number that is all padding gives %s, and IsNull must agree", got)
	}
}

func TestText(t *testing.T) {
	checkValues(t, mainframe.Options{}, [][3]string{
		{"PIC X(12)", "' a b'4000400000004040", `" a b"`}, {"PIC X(9)", "'         '", `""`}, {"PIC X(10)", `'say "\ü"'1505`, `"say \"\\ü\"\u0085\u0009"`},
		{"PIC N(4)", "65E5D83DDE000020", `"日😀"`}, {"PIC N(2)", "D83D0041", invalid}, {"PIC N(2)", "40404040", `""`},
		{"PIC U", "C3A92020", `"é"`}, {"PIC G", "4562", invalid},
	})
	checkValues(t, mainframe.Options{KeepPadding: true}, [][3]string{{"PIC XXX", "C14000", `"A \u0000"`}})
	checkValues(t, mainframe.Options{CodePage: "1141"}, [][3]string{{"PIC XX", "4A9F", `"Ä€"`}})
	checkValues(t, mainframe.Options{CodePage: "latin1"}, [][3]string{{"PIC XX", "E920", `"é"`}})
	checkValues(t, mainframe.Options{CodePage: "ascii"}, [][3]string{{"PIC XX", "E920", invalid}})
	checkValues(t, mainframe.Options{CodePage: "930"}, [][3]string{
		{"PIC X(8)", "C10E456245660F40", `"A日本"`}, {"PIC X(4)", "0E456240", `"日"`}, {"PIC X(4)", "0E456245", invalid},
		{"PIC G(3)", "456245664040", `"日本"`}, {"PIC N(2) DISPLAY-1", "45624040", `"日"`}, {"PIC N(2)", "45624040", invalid},
	})
}

func TestBits(t *testing.T) {
	field, bits, err := copybook.ParseBits("FLAGS=OPEN,FILLER:2,TIER:3")
	if err != nil {
		t.Fatal(err)
	}
	book := testenv.Must(copybook.Parse("a.cpy", "05 FLAGS PIC XX. 05 A PIC 1(3) BIT. 05 B PIC 1(4) BIT OCCURS 3. 05 C PIC X.",
		copybook.Options{Bits: map[string][]copybook.BitField{field: bits}}))
	got := decode(testenv.Must(mainframe.NewLayout(book, mainframe.Options{})).NewRecord(), []byte{0b1_00_101_11, 0xFF, 0b110_0001_1, 0b001_1111_0, 0xC1})
	if want := `{"FLAGS":{"OPEN":1,"TIER":5},"A":6,"B":[1,9,15],"C":"A"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestErrorNamesThePlaceAndTheWayOut(t *testing.T) {
	record := newLayout(t, "01 R. 05 LINE OCCURS 2. 10 PRICE PIC 99 OCCURS 2.", mainframe.Options{}).NewRecord()
	if err := record.Load(dataset.Record{File: "in.dat", Number: 3, Offset: 16, Data: bytesOf("'1122 344'")}); err != nil {
		t.Fatal(err)
	}
	_, err := record.AppendJSON(nil)
	e, ok := errors.AsType[*mainframe.InvalidError](err)
	want := "in.dat: record 3, field LINE[2].PRICE[1], offset 4 (byte 20 of the file), bytes 40F3: a character is not a digit"
	if !ok || e.Error() != want || !strings.Contains(e.Hint, "--padded-numbers") {
		t.Errorf("got %#v", err)
	}
}

func TestDecimalsAgreeWithBigRat(t *testing.T) {
	texts := strings.Fields("0 0.00 1 1.0 -1 -1.5 0.001 9223372036854775807 9223372036854775808 -9223372036854775808 " +
		strings.Repeat("9", 38) + " -" + strings.Repeat("9", 38) + " 0." + strings.Repeat("9", 38))
	for _, a := range texts {
		d := testenv.Must(mainframe.ParseDecimal(a))
		x, _ := new(big.Rat).SetString(a)
		if n, ok := d.Int64(); d.String() != a || ok != (x.IsInt() && x.Num().IsInt64()) || ok && n != x.Num().Int64() {
			t.Errorf("%s is %s, and as an integer %d, %t", a, d, n, ok)
		}
		for _, b := range texts {
			y, _ := new(big.Rat).SetString(b)
			if got := d.Cmp(testenv.Must(mainframe.ParseDecimal(b))); got != x.Cmp(y) {
				t.Errorf("%s against %s is %d", a, b, got)
			}
		}
	}
	for _, text := range []string{"", "-", "1e3", "1.2.3", "1 2", "--1", strings.Repeat("1", 39)} {
		if d, err := mainframe.ParseDecimal(text); err == nil {
			t.Errorf("%q is read as %s", text, d)
		}
	}
}

// JSON has a table of its own for single bytes, which must say what the code page does.
func TestJSONAgreesWithTextOnEveryByte(t *testing.T) {
	for _, page := range codepage.Names() {
		record := newLayout(t, "05 F PIC X(3).", mainframe.Options{CodePage: page}).NewRecord()
		for b := range 256 {
			line := decode(record, []byte{0, byte(b), byte(b)})
			var got struct{ F string }
			errJSON := json.Unmarshal([]byte(line), &got)
			want, err := record.Root().Member(0).AppendText(nil)
			if (err == nil) != (errJSON == nil) || got.F != string(want) {
				t.Errorf("%s: %02X gives %s, but as text %q, %v", page, b, line, want, err)
			}
		}
	}
}
