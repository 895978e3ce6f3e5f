package mainframe_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

var variable = dataset.Options{Format: dataset.V}

// checkRecords takes pairs of bytes and what they give: JSON, or a part of an error. One Record reads them all.
func checkRecords(t *testing.T, text string, opts mainframe.Options, pairs ...string) {
	t.Helper()
	record := newLayout(t, text, opts).NewRecord()
	for ; len(pairs) > 0; pairs = pairs[2:] {
		got, want := decode(record, bytesOf(pairs[0])), pairs[1]
		if got != want && (want[0] == '{' || got[0] == '{' || !strings.Contains(got, want)) {
			t.Errorf("%s\ngot  %s\nwant %s", pairs[0], got, want)
		}
	}
}

func views(rules ...string) (all []mainframe.View) {
	for _, rule := range rules {
		all = append(all, testenv.Must(mainframe.ParseView(rule)))
	}
	return all
}

func TestNames(t *testing.T) {
	checkRecords(t, "01 R. 05 A PIC X. 05 FILLER. 10 a PIC X. 10 A_2 PIC X. 05 G. 10 FILLER PIC X. 05 OCCURS 2. 10 B PIC X.",
		mainframe.Options{}, "'123456'", `{"A":"1","a_3":"2","A_2":"3","FILLER":[{"B":"5"},{"B":"6"}]}`)
	checkRecords(t, "01 LINE PIC X(3).", mainframe.Options{}, "'abc'", `{"LINE":"abc"}`)
	checkRecords(t, "01 R. 05 A PIC XX. 05 FILLER REDEFINES A. 10 B PIC 9. 10 C PIC X.", mainframe.Options{},
		"'1x'", `{"A":"1x","B":1,"C":"x"}`, "'xx'", `{"A":"xx","B":null,"C":null}`)
}

const tableThenField = "05 N PIC 9. 05 T PIC X OCCURS 1 TO 3 DEPENDING ON N. 05 Z PIC X."

func TestTables(t *testing.T) {
	checkRecords(t, tableThenField, mainframe.Options{},
		"'2ab?z'", `{"N":2,"T":["a","b"],"Z":"z"}`, "'0???z'", `{"N":0,"T":[],"Z":"z"}`,
		"'4abcz'", "field N, offset 0 (byte 0 of the file), bytes F4: it counts the entries of T, so it must be from 0 to 3",
		"' abcz'", "it counts the entries of T")
	checkRecords(t, tableThenField, mainframe.Options{Framing: variable},
		"'2abz'", `{"N":2,"T":["a","b"],"Z":"z"}`, "'1az '", "the last 1 are unexplained", "'3ab'", "field T[3], offset 3", "", "field N")
	checkRecords(t, tableThenField, mainframe.Options{Tables: mainframe.TablesPadded}, "'1az??'", `{"N":1,"T":["a"],"Z":"z"}`)
	checkRecords(t, tableThenField, mainframe.Options{Framing: variable, Tables: mainframe.TablesMax}, "'1a??z'", `{"N":1,"T":["a"],"Z":"z"}`)
	checkRecords(t, "05 T PIC X OCCURS 2 DEPENDING ON N. 05 N PIC 9.", mainframe.Options{}, "'ab1'", `{"T":["a"],"N":1}`)
	checkRecords(t, "05 A OCCURS 2. 10 N PIC 9. 10 T PIC X OCCURS 3 DEPENDING N. 05 B. 10 N PIC 9. 10 PIC X OCCURS 3 DEPENDING N. 05 Z PIC X.",
		mainframe.Options{Framing: variable}, "'1a2bc2??z'", `{"A":[{"N":1,"T":["a"]},{"N":2,"T":["b","c"]}],"B":{"N":2},"Z":"z"}`)
}

func TestRecordEnds(t *testing.T) {
	const text = "05 A PIC XX. 05 B PIC 99. 05 FILLER PIC X."
	checkRecords(t, text, mainframe.Options{Framing: variable},
		"'ab12?'", `{"A":"ab","B":12}`, "'ab12'", `{"A":"ab","B":12}`, "'ab1'", "the record has only 3 bytes", "'ab12? '", "unexplained")
	checkRecords(t, text, mainframe.Options{}, "'ab12? '00", `{"A":"ab","B":12}`, "'ab12?x'", "offset 5")
	checkRecords(t, text, mainframe.Options{Framing: variable, AllowShort: true, IgnoreExtra: true},
		"'ab12?xx'", `{"A":"ab","B":12}`, "'a'", `{"A":"a","B":null}`, "'ab1'", "only 3 bytes", "'cd34?'", `{"A":"cd","B":34}`)
}

const twoViews = `01 R. 05 KIND PIC X. 88 IS-SUM VALUE 'S' '1' THRU '3'.
	05 SUM. 10 TOTAL PIC S999 COMP-3. 05 PAIR REDEFINES SUM. 10 X PIC 9. 10 Y PIC 99.`

func TestViewsWithoutARecordType(t *testing.T) {
	checkRecords(t, twoViews, mainframe.Options{},
		"'S'123C00", `{"KIND":"S","SUM":{"TOTAL":123},"PAIR":null}`, "'P123'", `{"KIND":"P","SUM":null,"PAIR":{"X":1,"Y":23}}`,
		"'P1x3'", "field PAIR.Y, offset 2 (byte 2 of the file), bytes A7F3: none of the views of SUM fits")
	checkRecords(t, twoViews, mainframe.Options{Framing: variable},
		"'S'123C", `{"KIND":"S","SUM":{"TOTAL":123},"PAIR":null}`, "'S'123C40", `{"KIND":"S","SUM":{"TOTAL":123},"PAIR":null}`,
		"'S'123CC1", "unexplained")
	checkRecords(t, "05 A PIC 9. 05 FILLER REDEFINES A PIC X.", mainframe.Options{}, "'x'", "field A")
	checkRecords(t, "05 G. 10 FILLER PIC XXX. 05 A REDEFINES G PIC X.", mainframe.Options{Framing: variable}, "'a??'", `{"A":"a"}`, "'a???'", "unexplained")
}

func TestRecordTypesChooseViews(t *testing.T) {
	checkRecords(t, twoViews, mainframe.Options{Views: views("SUM:IS-SUM", "pair:kind=P,X'FF'")},
		"'S'123CFF", `{"KIND":"S","SUM":{"TOTAL":123}}`, "'2'123CFF", `{"KIND":"2","SUM":{"TOTAL":123}}`, "'P123'", `{"KIND":"P","PAIR":{"X":1,"Y":23}}`,
		"FF'123'", `{"KIND":"\u009f","PAIR":{"X":1,"Y":23}}`, "'S123'", "field SUM.TOTAL", "'Q123'", `no view is given for the record type "Q"`)
	checkRecords(t, "05 E OCCURS 2. 10 A PIC X. 10 B REDEFINES A PIC 9. 10 K PIC S9 COMP-3.", mainframe.Options{Views: views("A:K=*", "B:K=1")},
		"F71F F72C", `{"E":[{"B":7,"K":1},{"A":"7","K":2}]}`)

	const records = "01 HEAD. 05 KIND PIC X. 05 DAY PIC 99. 01 ITEM. 05 KIND PIC X. 05 N PIC 9. 05 T PIC X OCCURS 5 DEPENDING N."
	checkRecords(t, records, mainframe.Options{Framing: variable, Views: views("HEAD:KIND=H", "ITEM:KIND=I")},
		"'H31'", `{"HEAD":{"KIND":"H","DAY":31}}`, "'I2ab'", `{"ITEM":{"KIND":"I","N":2,"T":["a","b"]}}`, "'H31x'", "unexplained")
	checkRecords(t, records, mainframe.Options{Record: "head"}, "'H31'", `{"KIND":"H","DAY":31}`)
}

func TestARecordThatEndsBeforeItsTypeIsShort(t *testing.T) {
	for _, clauses := range []string{"S9 COMP", "S9 COMP-3", "S9 LEADING SEPARATE", "1 BIT", "N", "X"} {
		checkRecords(t, "01 A. 05 K PIC "+clauses+". 01 B PIC X.", mainframe.Options{Framing: variable, Views: views("A:K=1")},
			"", "field A.K, offset 0 (byte 0 of the file): the record has only 0 bytes")
	}
}

func TestARecordTypeIsReadWhereItLies(t *testing.T) {
	checkRecords(t, "05 E OCCURS 2. 10 K. 15 L PIC X. 10 A PIC X. 10 B REDEFINES A PIC 9.", mainframe.Options{Views: views("A:K=A", "B:K=B")},
		"'A1B2'", `{"E":[{"K":{"L":"A"},"A":"1"},{"K":{"L":"B"},"B":2}]}`)

	book := testenv.Must(copybook.Parse("a.cpy", "05 A PIC X. 05 B REDEFINES A PIC 9. "+tableThenField, copybook.Options{}))
	_, err := mainframe.NewLayout(book, mainframe.Options{Framing: variable, Views: views("A:Z=A", "B:Z=*")})
	if err == nil || !strings.Contains(err.Error(), "the place of Z depends on the size of T") {
		t.Errorf("a type that a later table moves gives %v", err)
	}
}

func TestOptionsNameTheFieldsOfTheChosenRecord(t *testing.T) {
	book := testenv.Must(copybook.Parse("a.cpy", `01 R. 05 L PIC 9. 05 A PIC X.
		01 S. 05 L PIC 9. 05 A PIC X. 05 B REDEFINES A PIC 9.`, copybook.Options{}))
	path := filepath.Join(t.TempDir(), "data")
	testenv.Check(t, os.WriteFile(path, bytesOf("'2a'"), 0o600))
	for _, opts := range []mainframe.Options{{Record: "S", LengthField: "L"}, {Record: "S", Views: views("A:L=2")}} {
		reader, err := mainframe.Open(book, opts, path)
		if err != nil {
			t.Errorf("%+v: %v", opts, err)
			continue
		}
		if got := decode(reader.Layout().NewRecord(), testenv.Must(reader.Next()).Data); !strings.HasPrefix(got, `{"L":2,"A":"a"`) {
			t.Errorf("%+v gives %s", opts, got)
		}
		reader.Close()
	}
}

func TestBuilderClosesUpAfterAShortView(t *testing.T) {
	layout := newLayout(t, `05 K PIC X. 05 A. 10 N PIC 9. 10 T PIC X OCCURS 3 DEPENDING N. 05 B REDEFINES A PIC X. 05 Z PIC X.`,
		mainframe.Options{Framing: variable, Views: views("A:K=A", "B:K=B")})
	for object, want := range map[string]string{`{"K":"B","B":"b","Z":"z"}`: "'Bbz'", `{"K":"A","A":{"N":1,"T":["t"]},"Z":"z"}`: "'A1tz'"} {
		builder := layout.NewBuilder()
		testenv.Check(t, builder.SetJSON([]byte(object)))
		if data := testenv.Must(builder.Append(nil)); string(data) != string(bytesOf(want)) || decode(layout.NewRecord(), data) != object {
			t.Errorf("%s is built as %X", object, data)
		}
	}
}

func TestOptionsThatDontFitTheCopybook(t *testing.T) {
	book := testenv.Must(copybook.Parse("a.cpy", twoViews+" 05 T PIC X OCCURS 2 DEPENDING N. 05 N PIC 9.", copybook.Options{}))
	for want, opts := range map[string]mainframe.Options{
		"no item named NONE":          {Views: views("NONE:KIND=A")},
		"KIND neither redefines":      {Views: views("KIND:KIND=A")},
		"KIND can't be 'AB'":          {Views: views("SUM:KIND=AB")},
		"a value for each entry of T": {Views: views("SUM:T=A")},
		"KIND is not a level-88":      {Views: views("SUM:KIND")},
		"01 levels are R":             {Record: "S"},
		"a.cpy:2:87: T can't shrink":  {Framing: variable},
	} {
		if _, err := mainframe.NewLayout(book, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReadingAllocatesNothing(t *testing.T) {
	layout := newLayout(t, twoViews+" 05 F COMP-2. 05 E PIC -9. 05 N PIC 9 COMP. 05 LINE OCCURS 3 DEPENDING N. 10 NAME PIC XX. 10 QTY PIC 9.", mainframe.Options{Framing: variable})
	total, y, name := testenv.Must(layout.Field("total")), testenv.Must(layout.Field("Y OF PAIR")), testenv.Must(layout.Field("LINE.NAME"))
	raw := dataset.Record{Data: bytesOf("'S'123D00 401999999999999A '-1' 0002 'ab1çd2'")}
	record, text, line := layout.NewRecord(), make([]byte, 0, 8), make([]byte, 0, 1<<10)
	allocations := testing.AllocsPerRun(10, func() {
		if record.Load(raw) != nil || record.Check() != nil {
			t.Fatal(decode(record, raw.Data))
		}
		d, ok, _ := record.Get(total).Decimal()
		text, line = testenv.Must(record.Get(name, 1).AppendText(text[:0])), testenv.Must(record.AppendJSON(line[:0]))
		if !ok || d != mainframe.NewDecimal(-123, 0) || string(text) != "çd" || !record.Get(y).IsNull() || !record.Get(name, 2).IsNull() {
			t.Fatalf("read %s and %s from %s", d, text, line)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations a record", allocations)
	}
}

func TestBuilderNeverCutsOrRounds(t *testing.T) {
	layout := newLayout(t, "05 A PIC XX. 05 B PIC 9V9 COMP-3. 05 C PIC S9 COMP. 05 D COMP-1. 05 T PIC 9 OCCURS 2.", mainframe.Options{})
	for _, object := range []string{`{"A":"abc"}`, `{"A":"€"}`, `{"A":1}`, `{"B":1.25}`, `{"B":10}`, `{"B":-1}`, `{"C":32768}`, `{"C":-32769}`,
		`{"D":1e80}`, `{"T":[1,2,3]}`, `{"Z":1}`, `[]`} {
		if layout.NewBuilder().SetJSON([]byte(object)) == nil {
			t.Errorf("%s was accepted", object)
		}
	}
}

func FuzzRecord(f *testing.F) {
	everyKind := testenv.Must(copybook.Parse("a.cpy", `05 N PIC 9 COMP-3. 05 T OCCURS 3 DEPENDING N. 10 A PIC X(9). 10 B REDEFINES A PIC S9(5)V9 COMP-3.
		10 C REDEFINES A PIC +++9.99. 10 D REDEFINES A PIC S9(4) LEADING. 10 E REDEFINES A PIC N(3). 10 F REDEFINES A COMP-2.
		10 G REDEFINES A PIC G(2). 10 H REDEFINES A PIC S9(20) COMP. 10 I REDEFINES A PIC $*9V9DB NATIONAL.`, copybook.Options{}))
	f.Add("", bytesOf("1F'  -1.50  '"), uint8(7))
	f.Add(twoViews, bytesOf("'S'123C00"), uint8(0))
	f.Add(tableThenField, bytesOf("'2abz'"), uint8(1))
	f.Add("05 A PIC $$9.9CR. 05 B PIC N. 05 C PIC 1(3) BIT OCCURS 3. 05 D COMP-1. 05 E PIC X(4). 05 F PIC S9(20) COMP.", bytesOf("' $1.5CR'0041FFFF41480000"), uint8(30))
	f.Fuzz(func(t *testing.T, text string, data []byte, flags uint8) {
		book, err := copybook.Parse("/nowhere/a.cpy", text, copybook.Options{})
		if err != nil || book.Size() > 1<<12 {
			book = everyKind // most changes break a copybook, and the data is still worth reading
		}
		opts := mainframe.Options{AllowShort: flags&2 != 0, PaddedNumbers: flags&4 != 0, IEEE: flags&8 != 0, CodePage: []string{"037", "930", "ascii", "utf8"}[flags>>4&3]}
		if flags&1 != 0 {
			opts.Framing = variable
		}
		layout, err := mainframe.NewLayout(book, opts)
		if err != nil {
			return
		}
		record := layout.NewRecord()
		if record.Load(dataset.Record{Data: data}) != nil {
			return
		}
		line, err := record.AppendJSON(nil)
		if problems := record.Check(); (err == nil) != (problems == nil) || err == nil && !json.Valid(line) {
			t.Fatalf("JSON gives %s, %v, but Check gives %v", line, err, problems)
		}
	})
}
