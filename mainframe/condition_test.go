package mainframe_test

import (
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

func TestAConditionFollowsAnOverwrittenValue(t *testing.T) {
	book, err := copybook.Parse("a.cpy", "05 AGE PIC 999 COMP-3. 88 MINOR VALUE 0 THRU 17. 05 TAIL PIC X.", copybook.Options{})
	if err != nil {
		t.Fatal(err)
	}
	layout, _ := mainframe.NewLayout(book, mainframe.Options{})
	age, _ := layout.Field("AGE")
	conditions, err := age.Conditions()
	if err != nil || len(conditions) != 1 {
		t.Fatal(conditions, err)
	}
	record, data := layout.NewRecord(), []byte{0xAB, 0xCD, 0xC1}
	if err := record.Load(dataset.Record{Data: data}); err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]bool{"17": true, "18": false} {
		if err := record.Get(age).Overwrite(value); err != nil || conditions[0].Holds(record.Get(age)) != want || data[2] != 0xC1 {
			t.Errorf("at %s: %X, %v", value, data, err)
		}
	}
	if err := record.Get(age).Overwrite("1000"); err == nil {
		t.Error("a number that doesn't fit was taken")
	}
}

func TestConditionsReadEachKindOfLiteral(t *testing.T) {
	for _, c := range []struct{ clauses, values, holds, fails string }{
		{"PIC XXX", "ALL '*'", "'***'", "'*  '"},
		{"PIC XXX", "'A' ALL 'BC'", "'BCB'", "'BC '"},
		{"PIC XX", "ALL X'FE'", "FEFE", "FE40"},
		{"PIC XX", "ALL SPACES", "'  '", "'A '"},
		{"PIC XXX", `'A' & "B" & X'F1'`, "'AB1'", "'A  '"},
		{"PIC X(6)", "QUOTES", `'""""""'`, "'QUOTES'"},
		{"POINTER", "NULL", "00000000", "00000001"},
		{"PIC N(4)", "NX'0041004200430044'", "0041004200430044", "0030003000340031"},
		{"PIC NN", "SPACES", "00200020", "00410020"},
		{"PIC NN", "ZEROS", "00300030", "F0F0F0F0"},
		{"PIC U BYTE-LENGTH 2", "SPACES", "2020", "4040"},
		{"PIC 9V9", "1,5", "'15'", "'01'"},
		{"COMP-1", "-1 THRU 4,5", "41480000", "41500000"},
		{"PIC X", "''''", "7D", "'A'"},
	} {
		book, err := copybook.Parse("a.cpy", "05 F "+c.clauses+". 88 C VALUE "+c.values+".", copybook.Options{DecimalComma: true})
		if err != nil {
			t.Errorf("%s: %v", c.values, err)
			continue
		}
		layout := testenv.Must(mainframe.NewLayout(book, mainframe.Options{}))
		f, record := layout.Root().Members[0], layout.NewRecord()
		conditions, err := f.Conditions()
		for data, want := range map[string]bool{c.holds: true, c.fails: false} {
			testenv.Check(t, record.Load(dataset.Record{Data: bytesOf(data)}))
			if err != nil || conditions[0].Holds(record.Get(f)) != want {
				t.Errorf("%s VALUE %s of %s is not %v: %v", c.clauses, c.values, data, want, err)
			}
		}
	}
}

func TestAConditionTestsEachEntryOfATableOfBits(t *testing.T) {
	layout := newLayout(t, "05 F PIC 1 BIT OCCURS 2. 88 ON VALUE 1.", mainframe.Options{})
	f, record := layout.Root().Members[0], layout.NewRecord()
	testenv.Check(t, record.Load(dataset.Record{Data: []byte{0x40}}))
	if on := testenv.Must(f.Conditions())[0]; on.Holds(record.Get(f, 0)) || !on.Holds(record.Get(f, 1)) {
		t.Error("only the second bit is set")
	}
}

func TestARefusedValueLeavesTheBytes(t *testing.T) {
	for clauses, value := range map[string]string{"COMP-1": "1e80", "PIC NN": "\xff", "PIC U": "\xff"} {
		layout := newLayout(t, "05 F "+clauses+".", mainframe.Options{})
		record, data := layout.NewRecord(), []byte("abcd")
		testenv.Check(t, record.Load(dataset.Record{Data: data}))
		if err := record.Root().Member(0).Overwrite(value); err == nil || string(data) != "abcd" {
			t.Errorf("%q in %s gives %X, %v", value, clauses, data, err)
		}
	}
}
